#include "shmsim/tools/tune/acceptance.hpp"

namespace shmsim {

// The cheap simulations come first, since most choices fail on one of them.
bool Acceptance::reaches(double speedup, std::size_t site, const std::string& choice,
                         std::size_t bytes) const {
  const auto measured = [&](TimingMode mode, Objective objective) {
    return speedup_of(time_of(stopwatch_.measurement(site, usual_choice, bytes, mode), objective),
                      time_of(stopwatch_.measurement(site, choice, bytes, mode), objective));
  };
  const auto holds = [&](Effort effort) {
    const TimingMode apart{effort};
    const TimingMode back_to_back{effort, /*back_to_back=*/true};
    return measured(apart, stopwatch_.objective()) >= speedup &&
           measured(apart, Objective::max) >= 1 && measured(back_to_back, Objective::mean) >= 1 &&
           measured(back_to_back, Objective::max) >= 1;
  };
  return holds(stopwatch_.effort()) && holds(confirmation_);
}

bool Acceptance::never_loses(const std::string& choice, std::size_t bytes) const {
  for (std::size_t site = 0; site < stopwatch_.series().sites.size(); ++site) {
    if (!reaches(1, site, choice, bytes)) return false;
  }
  return true;
}

bool Acceptance::beats_default(const std::string& choice, std::size_t bytes) const {
  for (std::size_t site = 0; site < stopwatch_.series().sites.size(); ++site) {
    if (reaches(least_speedup, site, choice, bytes)) return never_loses(choice, bytes);
  }
  return false;
}

}  // namespace shmsim
