#include "shmsim/models/memory/shared_resource.hpp"

#include <algorithm>

namespace shmsim {

double SharedResource::stretch(double load, std::size_t jobs) const {
  return jobs > 1 ? std::max(1.0, load * handover_factor_) : 1.0;
}

void SharedResource::advance(Instant now) {
  auto elapsed = static_cast<double>((now - updated_).count());
  updated_ = now;
  if (overloaded_) overloaded_until_ = now;
  while (!jobs_.empty()) {
    const double factor = stretch(load_, jobs_.size());
    const double needed = (jobs_.back().ticket - progress_) * factor;
    if (needed > elapsed) {
      progress_ += elapsed / factor;
      overloaded_ = factor > 1;
      return;
    }
    elapsed -= needed;
    progress_ = jobs_.back().ticket;
    load_ -= jobs_.back().share;
    jobs_.pop_back();
  }
  load_ = 0;
  overloaded_ = false;
}

SharedResource::Ticket SharedResource::join(Instant now, Duration alone, double share, int thread) {
  advance(now);
  const Ticket ticket = progress_ + static_cast<double>(alone.count());
  const auto place = std::ranges::upper_bound(jobs_, ticket, std::greater{}, &Job::ticket);
  jobs_.insert(place, {ticket, share, thread});
  load_ += share;
  overloaded_ = stretch(load_, jobs_.size()) > 1;
  return ticket;
}

Instant SharedResource::earliest_end(Instant now, Ticket ticket) {
  advance(now);
  double remaining = 0;
  double progress = progress_;
  double load = load_;
  for (std::size_t jobs = jobs_.size(); jobs > 0 && progress < ticket; --jobs) {
    const Job& next = jobs_[jobs - 1];
    remaining += (next.ticket - progress) * stretch(load, jobs);
    progress = next.ticket;
    load -= next.share;
  }
  return now + picoseconds(remaining);
}

}  // namespace shmsim
