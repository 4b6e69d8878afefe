// Takes the place of html.cpp in a build without the page's script libraries.
#include "shmsim/base/errors.hpp"
#include "shmsim/tools/report/html.hpp"

namespace shmsim {

void require_html() {
  throw InputError(
      "--report needs Chart.js 3, D3, jQuery and DataTables, and this shmsim was built without "
      "them. Install them (Debian: libjs-chart.js node-d3 libjs-jquery-datatables), and build "
      "shmsim again");
}

std::string format_html(const Report& /*report*/, std::string_view /*command*/) {
  require_html();
  return {};
}

}  // namespace shmsim
