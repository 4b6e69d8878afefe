// Attributes the difference in latency between cases to the terms of their explanations.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim {

/// For each term, its time in `other` minus its time in `first`.
Terms difference(const Explanation& first, const Explanation& other);

/// Returns text such as "takes 1.52 times as long (+0.310 us): copying +0.420, kernel copy -0.120".
/// It names the terms that make up at least a tenth of the total change, largest first.
std::string describe_difference(const Explanation& first, const Explanation& other);

/// Lists the facts in which two cases, A and B, differ, and then their terms side by side.
std::string compare_two(const Explanation& a, const Explanation& b);

/// A line for each case after the first, with its difference from the first.
std::string compare_with_first(std::span<const Explanation> explanations,
                               const std::vector<std::string>& labels);

/// Lists a row of terms for each case, and then compares each later case with the first.
std::string compare_many(std::span<const Explanation> explanations,
                         const std::vector<std::string>& labels);

}  // namespace shmsim
