// The figures of a processor's data sheet by which a machine's parameters are scaled.
#pragma once

#include <map>
#include <span>
#include <string_view>

#include "shmsim/base/parameter.hpp"

namespace shmsim {

/// The figures that are known, keyed by their names in `data_sheet_figures()`.
using DataSheet = std::map<std::string_view, double>;

/// A figure that has the name of a machine's parameter gives that parameter its value.
std::span<const Parameter> data_sheet_figures();

/// Throws InputError if the value is outside the parameter's range, or is not the size of a page
/// where it must be.
void check_parameter(const Parameter& parameter, double value);

}  // namespace shmsim
