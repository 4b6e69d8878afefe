#include "shmsim/models/memory/shared_resource.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace shmsim {

double SharedResource::slowdown(double load, std::size_t demands) const {
  return demands > 1 ? std::max(1.0, load * handover_factor_) : 1.0;
}

void SharedResource::advance(Instant now) {
  assert(now >= updated_);
  auto elapsed = static_cast<double>((now - updated_).count());
  updated_ = now;
  if (overloaded_) overloaded_until_ = now;
  while (!demands_.empty()) {
    const double factor = slowdown(load_, demands_.size());
    const double needed = (demands_.back().finish_tag - progress_) * factor;
    if (needed > elapsed) {
      progress_ += elapsed / factor;
      overloaded_ = factor > 1;
      return;
    }
    elapsed -= needed;
    progress_ = demands_.back().finish_tag;
    load_ -= demands_.back().share;
    demands_.pop_back();
  }
  assert(std::abs(load_) < 1e-6);  // Each demand has taken back the share that it added.
  load_ = 0;
  overloaded_ = false;
}

SharedResource::FinishTag SharedResource::join(Instant now, Duration alone, double share,
                                               int thread) {
  advance(now);
  const FinishTag finish_tag = progress_ + static_cast<double>(alone.count());
  const auto position =
      std::ranges::upper_bound(demands_, finish_tag, std::greater{}, &Demand::finish_tag);
  demands_.insert(position, {finish_tag, share, thread});
  load_ += share;
  overloaded_ = slowdown(load_, demands_.size()) > 1;
  return finish_tag;
}

Instant SharedResource::earliest_end(Instant now, FinishTag finish_tag) {
  advance(now);
  double remaining = 0;
  double progress = progress_;
  double load = load_;
  for (std::size_t demands = demands_.size(); demands > 0 && progress < finish_tag; --demands) {
    const Demand& next = demands_[demands - 1];
    remaining += (next.finish_tag - progress) * slowdown(load, demands);
    progress = next.finish_tag;
    load -= next.share;
  }
  return now + picoseconds(remaining);
}

}  // namespace shmsim
