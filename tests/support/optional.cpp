// Skips the tests that need an optional dependency which this build lacks.
#include "support/catch.hpp"
#include "support/skip.hpp"

namespace shmsim::test {
namespace {

void need(bool is_present, std::string_view name) {
  if (is_present) return;
  skip(name);
  throw Catch::TestFailureException();  // This ends the test, and does not count as a failure.
}

}  // namespace

void need_simgrid() {
  need(SHMSIM_HAS_SIMGRID != 0, "SimGrid");
}

void need_otf2() {
  need(SHMSIM_HAS_OTF2 != 0, "OTF2");
}

void need_report() {
  need(SHMSIM_HAS_REPORT != 0, "the libraries of --report");
}

void need_no_sanitizers() {
  need(SHMSIM_SANITIZED == 0, "a build with no sanitizers");
}

}  // namespace shmsim::test
