// Runs tests, and tells CTest by the exit status whether they passed, failed or were skipped.
#define CATCH_CONFIG_RUNNER
#include <iostream>

#include "support/catch.hpp"
#include "support/skip.hpp"

namespace {

bool skipped = false;
bool asserted_nothing = false;

struct AssertionCounter : Catch::TestEventListenerBase {
  using Catch::TestEventListenerBase::TestEventListenerBase;

  void testCaseStarting(const Catch::TestCaseInfo& test) override { name = test.name; }

  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    if (stats.totals.assertions.total() > 0) return;
    std::cout << "'" << name << "' asserts nothing. To skip it, call skip().\n";
    asserted_nothing = true;
  }

  std::string name;
};
CATCH_REGISTER_LISTENER(AssertionCounter)

}  // namespace

void shmsim::test::skip(std::string_view need) {
  std::cout << "Skipped: needs " << need << '\n';
  SUCCEED();
  skipped = true;
}

int main(int argc, char** argv) {
  Catch::Session session;
  // CMake splits a name at a semicolon, and the halves would otherwise pass without running.
#if SHMSIM_CATCH2_VERSION < 3
  session.configData().warnings = Catch::WarnAbout::NoTests;
#else
  session.configData().warnings = Catch::WarnAbout::UnmatchedTestSpec;
#endif
  // Catch returns the number of failures, which could equal the status of a skip.
  if (session.run(argc, argv) != 0 || asserted_nothing) return 1;
  return skipped ? SHMSIM_SKIP_STATUS : 0;
}
