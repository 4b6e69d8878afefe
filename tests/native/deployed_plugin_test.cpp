#include "shmsim/native/deployed_plugin.hpp"

#include "shmsim/base/digest.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace shmsim::native {
namespace {

TEST_CASE("a deployed plugin keeps its coverage, and only for these headers") {
  const test::TemporaryDirectory directory;
  const std::filesystem::path object = directory.write("object", "any\nbytes");
  const auto read = [&](const std::string& contents) {
    return read_deployed_plugin(directory.write("deployed", contents));
  };
  std::string contents = deployed_contents(object, Coverage{{2, 48}, 4096});
  const Coverage coverage = read(contents).coverage.value_or(Coverage());
  CHECK(coverage.ranks == std::set{2, 48});
  CHECK(coverage.max_bytes == 4096);
  CHECK_FALSE(read(deployed_contents(object, std::nullopt)).coverage);
  CHECK_THROWS_WITH(read(contents.substr(1)), Catch::Contains("is not a file as"));

  // The same file, intact, from a build with other headers.
  contents[contents.find(' ') + 1] = 'x';
  contents.resize(contents.rfind('\n') + 1);
  CHECK_THROWS_WITH(read(contents + digest(contents)), Catch::Contains("another version"));
}

}  // namespace
}  // namespace shmsim::native
