// Tracks the epochs that a rank has open on a window. A call that MPI forbids throws RunError.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "shmsim/algorithms/rma/operation.hpp"
#include "shmsim/algorithms/rma/routing.hpp"

namespace shmsim::rma {

class Epochs {
 public:
  Epochs(int rank, int ranks) : rank_(rank), targets_(ranks) {}

  /// Returns the epoch that an operation on `target` belongs to.
  Epoch of_operation(int target) const {
    const Epoch own = targets_[checked(target)].epoch;
    if (own != Epoch::closed) return own;
    if (!fenced_)
      refuse("accesses", target, "outside an epoch: no fence, start or lock opened one");
    return Epoch::active;
  }

  void fence(bool opens);

  void post(std::span<const int> origins);
  /// Returns the origins that were passed to `post`.
  std::vector<int> wait();
  void start(std::span<const int> targets);
  /// Returns the targets that were passed to `start`.
  std::vector<int> complete();

  /// `taken` is the lock that has to be released, if any.
  void lock(int target, std::optional<Lock> taken, Epoch epoch);
  std::optional<Lock> unlock(int target);
  void flush(int target) { locked(target, "flushes").epoch = Epoch::locked; }
  void flush_all();

 private:
  struct Access {
    Epoch epoch = Epoch::closed;
    std::optional<Lock> taken;
  };

  int checked(int rank) const {
    if (rank < 0 || rank >= std::ssize(targets_)) refuse("names", rank, "in a window without it");
    return rank;
  }
  Access& locked(int target, std::string_view action) {
    Access& access = targets_[checked(target)];
    if (access.epoch < Epoch::lock_pending) refuse(action, target, "without holding its lock");
    return access;
  }
  [[noreturn]] void refuse(std::string_view action, int target, std::string_view when) const;
  [[noreturn]] void refuse(std::string_view call, std::string_view when) const;

  int rank_;
  std::vector<Access> targets_;
  bool fenced_ = false;
  int locks_ = 0;
  std::optional<std::vector<int>> posted_;
  std::optional<std::vector<int>> started_;
};

}  // namespace shmsim::rma
