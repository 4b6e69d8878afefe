// Reads a file of Open MPI's variables, such as mca-params.conf.
#pragma once

#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/settings.hpp"

namespace shmsim {

struct McaParam {
  Setting setting;
  std::string origin;           ///< `FILE:LINE`
  bool is_environment = false;  ///< The file exports it to the ranks, as UCX's variables must be.
};

/// In file order. Throws InputError.
std::vector<McaParam> read_mca_params(const std::string& path);

/// Rewrites a number or a word of such a file for shmsim's parsers: without a comment after it, and
/// with Open MPI's further words for a switch as digits.
std::string plain_mca_value(std::string_view value, bool is_switch);

}  // namespace shmsim
