// An origin's direct access to other ranks' memory and control words, without their involvement.
#pragma once

#include <algorithm>
#include <vector>

#include "shmsim/algorithms/rma/window_memory.hpp"
#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::rma {

/// A cache of the buffers that are registered with the network card. It evicts the least recently
/// used buffer.
class RegistrationCache {
 public:
  explicit RegistrationCache(std::size_t capacity) : capacity_(capacity) {}

  /// Returns how many pages have to be registered first: none, or all of the buffer's.
  std::size_t use(ConstBytes buffer) {
    const std::uintptr_t address = RemoteAddress::of(buffer.data()).bits;
    const Pages wanted{address / page_bytes, divide_up(address + buffer.size(), page_bytes)};
    const auto known = std::ranges::find_if(entries_, [&](const Pages& pages) {
      return pages.begin <= wanted.begin && wanted.end <= pages.end;
    });
    if (known != entries_.end()) {
      std::rotate(entries_.begin(), known, known + 1);
      return 0;
    }
    entries_.insert(entries_.begin(), wanted);
    if (entries_.size() > capacity_) entries_.pop_back();
    return wanted.end - wanted.begin;
  }

 private:
  struct Pages {
    std::uintptr_t begin;
    std::uintptr_t end;
  };

  std::size_t capacity_;
  std::vector<Pages> entries_;  // The most recently used comes first.
};

/// Whether a wait makes progress on messages.
enum class Waiting : std::uint8_t { without_progress, with_progress };

class DirectAccess {
 public:
  /// `counter` is this rank's control word in which its network card counts completed accesses.
  DirectAccess(Endpoint& endpoint, const Policy& policy, TargetAddress counter)
      : endpoint_(endpoint),
        transport_(endpoint.transport()),
        registrations_(policy.registrations),
        counter_(word_at(counter.mapped)) {}

  // `path` must not be `message`. With `rdma` these only start the access, and `drain` completes
  // it.

  void read(Path path, Bytes to, const TargetAddress& from) {
    if (path == Path::direct) return transport_.copy(to.data(), {from.mapped, to.size()});
    if (path == Path::cma) return transport_.read_remote(to, from.job_rank, from.address);
    post(RemoteAccess::Kind::read, from, to);
  }

  void write(Path path, const TargetAddress& to, ConstBytes from) {
    if (path == Path::direct) return transport_.copy(to.mapped, from);
    if (path == Path::cma) return transport_.write_remote(to.job_rank, to.address, from);
    post(RemoteAccess::Kind::write, to, from);
  }

  void drain(Waiting waiting) {
    while (completed_ < posted_) completed_ = wait_while(counter_, completed_, waiting);
  }

  // Control words. The processor accesses those on this node, and the card those on other nodes.

  /// Returns the word's previous value.
  std::uint64_t apply(const TargetAddress& word, const Atomic& atomic, Waiting waiting) {
    if (word.mapped != nullptr) return transport_.apply(word_at(word.mapped), atomic);
    return apply_by_card(word, atomic, waiting);
  }

  std::uint64_t load(const TargetAddress& word, Waiting waiting) {
    return word.mapped != nullptr ? transport_.load(word_at(word.mapped))
                                  : apply(word, {0}, waiting);
  }

  /// Resets a word from 1 to 0. No other rank may change the word meanwhile.
  void clear(const TargetAddress& word, Waiting waiting) {
    if (word.mapped != nullptr) return transport_.store(word_at(word.mapped), 0);
    apply(word, {0, 1}, waiting);
  }

  template <class Done>
  void wait_until(const TargetAddress& word, Waiting waiting, Done done) {
    for (std::uint64_t seen = load(word, waiting); !done(seen);) {
      seen = word.mapped != nullptr ? wait_while(word_at(word.mapped), seen, waiting)
                                    : load(word, waiting);
    }
  }

 private:
  std::uint64_t wait_while(const Word* word, std::uint64_t value, Waiting waiting) {
    return waiting == Waiting::with_progress ? endpoint_.wait_while(word, value)
                                             : transport_.wait_while(word, value);
  }

  [[gnu::noinline]] std::uint64_t apply_by_card(TargetAddress word, Atomic atomic,
                                                Waiting waiting) {
    ++posted_;
    transport_.post({RemoteAccess::Kind::atomic, word.job_rank, word.address, bytes_of(previous_),
                     counter_, atomic});
    drain(waiting);
    return previous_;
  }

  [[gnu::noinline]] void post(RemoteAccess::Kind kind, const TargetAddress& remote,
                              ConstBytes local) {
    if (const std::size_t pages = registrations_.use(local)) transport_.register_pages(pages);
    ++posted_;
    transport_.post({kind, remote.job_rank, remote.address, local, counter_});
  }

  Endpoint& endpoint_;
  AnyTransport& transport_;
  RegistrationCache registrations_;
  Word* counter_;
  std::uint64_t posted_ = 0;
  std::uint64_t completed_ = 0;
  std::uint64_t previous_ = 0;  // Where the card leaves the result of an atomic.
};

}  // namespace shmsim::rma
