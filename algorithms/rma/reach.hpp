// An origin's direct access to other ranks' memory and control words, without their involvement.
#pragma once

#include "shmsim/algorithms/rma/registration_cache.hpp"
#include "shmsim/algorithms/rma/territory.hpp"

namespace shmsim::rma {

class Reach {
 public:
  /// `counter` is this rank's control word in which its network card counts completed accesses.
  Reach(Hardware& hardware, const Policy& policy, Spot counter)
      : hardware_(hardware),
        registrations_(policy.registrations),
        counter_(word_at(counter.mapped)) {}

  // `path` must not be `message`. With `rdma` these only start the access, and `drain` completes
  // it.

  void read(Path path, Bytes to, const Spot& from) {
    if (path == Path::direct) return hardware_.copy(to.data(), {from.mapped, to.size()});
    if (path == Path::cma) return hardware_.read_remote(to, from.job_rank, from.address);
    post(RemoteAccess::Kind::read, from, to);
  }

  void write(Path path, const Spot& to, ConstBytes from) {
    if (path == Path::direct) return hardware_.copy(to.mapped, from);
    if (path == Path::cma) return hardware_.write_remote(to.job_rank, to.address, from);
    post(RemoteAccess::Kind::write, to, from);
  }

  void drain(Waiting waiting) {
    while (ended_ < posted_) ended_ = hardware_.wait_while(counter_, ended_, waiting);
  }

  // Control words. The processor accesses those on this node, and the card those on other nodes.

  /// Returns the word's previous value.
  std::uint64_t apply(const Spot& word, const Atomic& atomic, Waiting waiting) {
    if (word.mapped != nullptr) return hardware_.apply(word_at(word.mapped), atomic);
    return apply_by_card(word, atomic, waiting);
  }

  std::uint64_t load(const Spot& word, Waiting waiting) {
    return word.mapped != nullptr ? hardware_.load(word_at(word.mapped))
                                  : apply(word, {0}, waiting);
  }

  /// Resets a word from 1 to 0. No other rank may change the word meanwhile.
  void clear(const Spot& word, Waiting waiting) {
    if (word.mapped != nullptr) return hardware_.store(word_at(word.mapped), 0);
    apply(word, {0, 1}, waiting);
  }

  template <class Done>
  void wait_until(const Spot& word, Waiting waiting, Done done) {
    for (std::uint64_t seen = load(word, waiting); !done(seen);) {
      seen = word.mapped != nullptr ? hardware_.wait_while(word_at(word.mapped), seen, waiting)
                                    : load(word, waiting);
    }
  }

 private:
  [[gnu::noinline]] std::uint64_t apply_by_card(Spot word, Atomic atomic, Waiting waiting) {
    ++posted_;
    hardware_.post({RemoteAccess::Kind::atomic, word.job_rank, word.address, bytes_of(previous_),
                    counter_, atomic});
    drain(waiting);
    return previous_;
  }

  [[gnu::noinline]] void post(RemoteAccess::Kind kind, const Spot& remote, ConstBytes local) {
    if (const std::size_t pages = registrations_.use(local)) hardware_.register_pages(pages);
    ++posted_;
    hardware_.post({kind, remote.job_rank, remote.address, local, counter_});
  }

  Hardware& hardware_;
  RegistrationCache registrations_;
  Word* counter_;
  std::uint64_t posted_ = 0;
  std::uint64_t ended_ = 0;
  std::uint64_t previous_ = 0;  // Where the card leaves the result of an atomic.
};

}  // namespace shmsim::rma
