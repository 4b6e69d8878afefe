#include "shmsim/algorithms/rma/epoch_sync.hpp"

#include "shmsim/algorithms/rma/active_message.hpp"

namespace shmsim::rma {
namespace {

/// Synchronises through control words, without involving the target. The lock is Mellor-Crummey and
/// Scott's fair reader-writer ticket lock.
class SyncByWords final : public EpochSync {
 public:
  SyncByWords(int rank, const WindowMemory& window_memory, DirectAccess& direct_access)
      : rank_(rank), window_memory_(window_memory), direct_access_(direct_access) {}

  void lock(int target, Lock lock) override {
    const std::uint64_t ticket = add(counter(target, Counter::tickets), 1);
    const TargetAddress turn =
        counter(target, lock == Lock::shared ? Counter::readers : Counter::writers);
    direct_access_.wait_until(turn, waiting,
                              [=](std::uint64_t served) { return served == ticket; });
    if (lock == Lock::shared) add(turn, 1);
  }

  void unlock(int target, Lock lock) override {
    if (lock == Lock::exclusive) add(counter(target, Counter::readers), 1);
    add(counter(target, Counter::writers), 1);
  }

  void post(int origin) override { add(post_word(origin, rank_), post_bit(rank_)); }

  void await_post(int target) override {
    const TargetAddress word = post_word(rank_, target);
    direct_access_.wait_until(word, waiting,
                              [=](std::uint64_t bits) { return (bits & post_bit(target)) != 0; });
    add(word, -post_bit(target));
  }

  void complete(int target) override {
    add(window_memory_.control(target, Control::completions), 1);
  }

  void await_completions(std::span<const int> origins) override {
    completions_ += origins.size();
    direct_access_.wait_until(window_memory_.control(rank_, Control::completions), waiting,
                              [&](std::uint64_t count) { return count >= completions_; });
  }

 private:
  /// The tickets handed out, and the ticket with which a reader or a writer may enter.
  enum class Counter : std::uint8_t { tickets, readers, writers };
  static constexpr Waiting waiting = Waiting::with_progress;

  TargetAddress counter(int target, Counter which) const {
    return window_memory_.control(target, Control::epoch_lock) +
           static_cast<std::size_t>(which) * sizeof(Word);
  }
  TargetAddress post_word(int origin, int target) const {
    return window_memory_.posts(origin) + target / 64 * sizeof(Word);
  }
  static std::uint64_t post_bit(int target) { return std::uint64_t{1} << target % 64; }
  std::uint64_t add(const TargetAddress& word, std::uint64_t value) {
    return direct_access_.apply(word, {value}, waiting);
  }

  int rank_;
  const WindowMemory& window_memory_;
  DirectAccess& direct_access_;
  std::uint64_t completions_ = 0;
};

class SyncByMessages final : public EpochSync {
 public:
  explicit SyncByMessages(Comm& comm) : comm_(comm) {}

  void lock(int target, Lock lock) override { ask(target, {ActiveMessage::Subject::lock, lock}); }
  void unlock(int target, Lock lock) override {
    ask(target, {ActiveMessage::Subject::unlock, lock});
  }

  void post(int origin) override { comm_.send({}, origin, post_tag); }
  void await_post(int target) override { comm_.recv({}, target, post_tag); }
  void complete(int target) override { comm_.send({}, target, complete_tag); }
  void await_completions(std::span<const int> origins) override {
    for (const int origin : origins) comm_.recv({}, origin, complete_tag);
  }

 private:
  void ask(int target, const ActiveMessage::Header& header) {
    comm_.send(bytes_of(header), target, request_tag);
    comm_.recv({}, target, grant_tag);
  }

  Comm& comm_;
};

}  // namespace

std::unique_ptr<EpochSync> make_epoch_sync(Signals signals, Comm& comm,
                                           const WindowMemory& window_memory,
                                           DirectAccess& direct_access) {
  if (signals == Signals::messages) return std::make_unique<SyncByMessages>(comm);
  return std::make_unique<SyncByWords>(comm.rank(), window_memory, direct_access);
}

}  // namespace shmsim::rma
