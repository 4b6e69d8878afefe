#include "shmsim/algorithms/rma/epochs.hpp"

#include <utility>

#include "shmsim/base/errors.hpp"

namespace shmsim::rma {

void Epochs::fence(bool opens) {
  if (locks_ > 0 || started_ || posted_) refuse("fence", "inside an epoch of another kind");
  fenced_ = opens;
}

void Epochs::post(std::span<const int> origins) {
  if (posted_) refuse("post", "again before wait");
  for (const int origin : origins) checked(origin);
  posted_.emplace(origins.begin(), origins.end());
}

std::vector<int> Epochs::wait() {
  if (!posted_) refuse("wait", "without post");
  return *std::exchange(posted_, std::nullopt);
}

void Epochs::start(std::span<const int> targets) {
  if (locks_ > 0 || started_) refuse("start", "inside another epoch");
  for (const int target : targets) targets_[checked(target)].epoch = Epoch::active;
  started_.emplace(targets.begin(), targets.end());
  fenced_ = false;
}

std::vector<int> Epochs::complete() {
  if (!started_) refuse("complete", "without start");
  for (const int target : *started_) targets_[target] = {};
  return *std::exchange(started_, std::nullopt);
}

void Epochs::lock(int target, std::optional<Lock> taken, Epoch epoch) {
  if (started_ || targets_[checked(target)].epoch != Epoch::closed) {
    refuse("locks", target, "inside another epoch");
  }
  targets_[target] = {epoch, taken};
  ++locks_;
  fenced_ = false;
}

std::optional<Lock> Epochs::unlock(int target) {
  const Access ended = std::exchange(locked(target, "unlocks"), {});
  --locks_;
  return ended.taken;
}

void Epochs::flush_all() {
  if (locks_ == 0) refuse("flush", "without holding a lock");
  for (Access& access : targets_) {
    if (access.epoch == Epoch::lock_pending) access.epoch = Epoch::locked;
  }
}

void Epochs::refuse(std::string_view action, int target, std::string_view when) const {
  throw RunError("rank {} {} rank {} {}", rank_, action, target, when);
}

void Epochs::refuse(std::string_view call, std::string_view when) const {
  throw RunError("rank {} calls {} {}", rank_, call, when);
}

}  // namespace shmsim::rma
