// Reads a file of Open MPI's variables, such as mca-params.conf.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"

namespace shmsim {

struct McaParam {
  Setting setting;
  std::string origin;           ///< `FILE:LINE`
  bool is_environment = false;  ///< The file exports it to the ranks, as UCX's variables must be.
};

/// In file order. Throws InputError.
std::vector<McaParam> read_mca_params(const std::string& path);

/// Rewrites a value of such a file for shmsim's parsers. Open MPI has more words for a switch,
/// takes hexadecimal numbers, and ignores a comment after a number. Throws InputError.
std::string plain_mca_value(const std::string& value, const Variable& variable);

/// Whether a framework's variable admits the component that has these names. The variable lists
/// the components to use, or after `^` the others.
bool selects(std::string_view components, std::initializer_list<std::string_view> names);

/// Whether the file has carriage returns or a byte order mark.
bool has_windows_encoding(const std::filesystem::path& path);

}  // namespace shmsim
