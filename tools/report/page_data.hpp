// A page's content as the JSON that its scripts read. web/data.js describes the fields.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/report/report.hpp"

namespace shmsim {

/// The text is safe inside a script element: users' text occurs only in JSON strings, and every `<`
/// is escaped.
std::string format_page_data(const Report& report, std::string_view command);

}  // namespace shmsim
