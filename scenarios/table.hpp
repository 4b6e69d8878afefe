// Results for people to read.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/sweep.hpp"

namespace shmsim {

/// What all rows share goes in a heading. Several algorithms stand side by side, with a star on the
/// fastest; fall-backs and notes become footnotes. There is at least one result.
std::string format_table(const std::vector<Result>& results);

}  // namespace shmsim
