// What `tune` has to say of a search.
#pragma once

#include "shmsim/tools/report/report.hpp"
#include "shmsim/tools/tune/search.hpp"

namespace shmsim {

/// A row for each size at each site, with the winner as its algorithm. A table of many has a line
/// for each series instead, and ends with the gains and the worst flags. At least one series has
/// been tuned.
Report report_of(const Search& found, Format format);

}  // namespace shmsim
