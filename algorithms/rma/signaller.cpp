#include "shmsim/algorithms/rma/signaller.hpp"

#include "shmsim/algorithms/rma/parcel.hpp"

namespace shmsim::rma {
namespace {

/// Synchronises through control words, without involving the target. The lock is Mellor-Crummey and
/// Scott's fair reader-writer ticket lock.
class ByWords final : public Signaller {
 public:
  ByWords(int rank, const Territory& territory, Reach& reach)
      : rank_(rank), territory_(territory), reach_(reach) {}

  void lock(int target, Lock lock) override {
    const std::uint64_t ticket = add(counter(target, Counter::tickets), 1);
    const Spot turn = counter(target, lock == Lock::shared ? Counter::readers : Counter::writers);
    reach_.wait_until(turn, waiting, [=](std::uint64_t served) { return served == ticket; });
    if (lock == Lock::shared) add(turn, 1);
  }

  void unlock(int target, Lock lock) override {
    if (lock == Lock::exclusive) add(counter(target, Counter::readers), 1);
    add(counter(target, Counter::writers), 1);
  }

  void post(int origin) override { add(post_word(origin, rank_), post_bit(rank_)); }

  void await_post(int target) override {
    const Spot word = post_word(rank_, target);
    reach_.wait_until(word, waiting,
                      [=](std::uint64_t bits) { return (bits & post_bit(target)) != 0; });
    add(word, -post_bit(target));
  }

  void complete(int target) override { add(territory_.control(target, Control::completions), 1); }

  void await_completions(std::span<const int> origins) override {
    completions_ += origins.size();
    reach_.wait_until(territory_.control(rank_, Control::completions), waiting,
                      [&](std::uint64_t count) { return count >= completions_; });
  }

 private:
  /// The tickets handed out, and the ticket with which a reader or a writer may enter.
  enum class Counter : std::uint8_t { tickets, readers, writers };
  static constexpr Waiting waiting = Waiting::with_progress;

  Spot counter(int target, Counter which) const {
    return territory_.control(target, Control::epoch_lock) +
           static_cast<std::size_t>(which) * sizeof(Word);
  }
  Spot post_word(int origin, int target) const {
    return territory_.posts(origin) + target / 64 * sizeof(Word);
  }
  static std::uint64_t post_bit(int target) { return std::uint64_t{1} << target % 64; }
  std::uint64_t add(const Spot& word, std::uint64_t value) {
    return reach_.apply(word, {value}, waiting);
  }

  int rank_;
  const Territory& territory_;
  Reach& reach_;
  std::uint64_t completions_ = 0;
};

class ByMessages final : public Signaller {
 public:
  explicit ByMessages(Comm& comm) : comm_(comm) {}

  void lock(int target, Lock lock) override { ask(target, {Parcel::Subject::lock, lock}); }
  void unlock(int target, Lock lock) override { ask(target, {Parcel::Subject::unlock, lock}); }

  void post(int origin) override { comm_.send({}, origin, post_tag); }
  void await_post(int target) override { comm_.recv({}, target, post_tag); }
  void complete(int target) override { comm_.send({}, target, complete_tag); }
  void await_completions(std::span<const int> origins) override {
    for (const int origin : origins) comm_.recv({}, origin, complete_tag);
  }

 private:
  void ask(int target, const Parcel::Header& header) {
    comm_.send(bytes_of(header), target, parcel_tag);
    comm_.recv({}, target, grant_tag);
  }

  Comm& comm_;
};

}  // namespace

std::unique_ptr<Signaller> make_signaller(Signals signals, Comm& comm, const Territory& territory,
                                          Reach& reach) {
  if (signals == Signals::messages) return std::make_unique<ByMessages>(comm);
  return std::make_unique<ByWords>(comm.rank(), territory, reach);
}

}  // namespace shmsim::rma
