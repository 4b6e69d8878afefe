// What accounts for the difference between cases.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim {

/// What each term adds to the latency of `other`, beyond that of `first`.
Terms difference(const Explanation& first, const Explanation& other);

/// As in "takes 1.52 times as long (+0.310 us): copying +0.420, kernel copy -0.120". It names the
/// terms that make a tenth or more of all that changes, largest first.
std::string verdict(const Explanation& first, const Explanation& other);

/// The facts in which two cases, A and B, differ, and their terms side by side.
std::string compare_two(const Explanation& a, const Explanation& b);

/// A row of terms for each case, and a verdict on each but the first.
std::string compare_many(std::span<const Explanation> explanations,
                         const std::vector<std::string>& labels);

}  // namespace shmsim
