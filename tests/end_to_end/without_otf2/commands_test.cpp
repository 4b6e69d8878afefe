// The commands, linked as in a build without OTF2.
#include "shmsim/tools/record/record.hpp"
#include "shmsim/tools/replay/recording.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

namespace shmsim::test {
namespace {

TEST_CASE("without OTF2, a command on a recording says what to install, and record starts no job") {
  const auto names_the_package = Catch::Contains("libopen-trace-format2-dev");
  CHECK_THAT(
      refusal_of([] { return Recording(SHMSIM_SOURCE_DIR "/tests/tools/replay/version-1"); }),
      names_the_package);

  const TemporaryDirectory directory;
  CHECK_THAT(refusal_of([&] {
               record_application({"touch", directory.path() / "started"}, directory.path() / "run",
                                  "openmpi");
             }),
             names_the_package);
  CHECK(is_empty(directory.path()));
}

}  // namespace
}  // namespace shmsim::test
