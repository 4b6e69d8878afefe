// The parameters of version 1 that have since been renamed or retired. Users' files and scripts may
// still name them.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace shmsim {

struct FormerParameter {
  std::string_view name;
  std::string_view successor;  ///< Empty if the parameter is retired.
  std::string_view reason;     ///< Why it is retired.
};

std::span<const FormerParameter> former_parameters();

/// The name that a parameter has today. Any name that has no successor is returned as it is.
std::string_view present_name(std::string_view name);

bool is_retired(std::string_view name);

/// Says that a value of this retired parameter is not used, and why.
std::string retirement_note(std::string_view name, std::string_view value);

/// Throws InputError if the parameter was renamed or retired. The message gives the new name.
void refuse_former_parameter(std::string_view name);

}  // namespace shmsim
