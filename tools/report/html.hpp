// The file that `--report` writes. Only the program has this code, so the library needs no scripts.
#pragma once

#include <string>

#include "shmsim/tools/report/report.hpp"

namespace shmsim {

/// Throws InputError if shmsim was built without the page's script libraries.
void require_html();

/// Returns a self-contained HTML file. The report must have a page.
std::string format_html(const Report& report, std::string_view command);

}  // namespace shmsim
