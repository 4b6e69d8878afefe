// The option `--report`. tests/end_to_end/report/ tests the pages in browsers.
#include "support/program.hpp"

using namespace shmsim;
using Catch::Contains;

TEST_CASE("a page that cannot be written is refused before any work") {
  CHECK_THAT(test::program("simulate --report missing/page.html").err,
             Contains("--report: cannot write"));
  const test::Ending ending = test::program("simulate --report same -o same");
  CHECK(ending.status == 2);
  CHECK_THAT(ending.err, Contains("also the file of --report"));
}
