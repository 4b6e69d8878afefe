// The test programs' own exit statuses, and CI's check of skips.
#include "support/skip.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

// Hidden, and run only by the test below.
TEST_CASE("skips", "[.]") {
  skip("an example");
}
TEST_CASE("asserts nothing", "[.]") {}
TEST_CASE("skips and fails", "[.]") {
  skip("an example");
  for (int i = 0; i < SHMSIM_SKIP_STATUS; ++i) FAIL_CHECK();
}

int status_of(const std::string& command) {
  const int status = std::system((command + " >/dev/null 2>&1").c_str());
  return WEXITSTATUS(status);
}

TEST_CASE("a skip hides no failure, and a test must assert something") {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  CHECK(status_of(fmt::format("'{}' skips", program)) == SHMSIM_SKIP_STATUS);
  CHECK(status_of(fmt::format("'{}' 'skips and fails'", program)) == 1);
  CHECK(status_of(fmt::format("'{}' 'asserts nothing'", program)) == 1);
  CHECK(status_of(fmt::format("'{}' 'no such test'", program)) == 1);
}

TEST_CASE("CI accepts only the skips that are listed for a build") {
  const auto [build, need, status] = GENERATE(table<std::string, std::string, int>({
      {"build", "../shared", 0},
      {"build", "zsh", 1},
      {"build", "mpich and no sanitizers", 1},
      {"build-sanitize", "mpich and no sanitizers", 0},
      {"build-sanitize", "zsh", 1},
  }));
  CAPTURE(build, need);
  const TemporaryDirectory directory;
  create_directory(directory.path() / build);
  directory.write(build + "/CTestTestfile.cmake",
                  fmt::format("add_test(example echo \"Skipped: needs {}\")\n", need));
  CHECK(status_of(fmt::format(
            "cd '{0}' && (cd {1} && '{2}') >/dev/null && '{3}/.ci/check-skips' {1}",
            directory.path().string(), build, SHMSIM_CTEST, SHMSIM_SOURCE_DIR)) == status);
}

}  // namespace
}  // namespace shmsim::test
