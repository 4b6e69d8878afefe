// The order of the folders in docs/architecture.md. The build enforces it between the top folders,
// and this test inside them too.
#include <regex>

#include "shmsim/base/files.hpp"
#include "shmsim/base/units.hpp"
#include "support/catch.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

/// A file may include only from its own layer and those before it. A layer is a prefix of
/// paths, so `algorithms/comm` is both comm.hpp and the folder comm/.
constexpr std::array layers{"base/",
                            "algorithms/transport",
                            "algorithms/config/",
                            "algorithms/queues/",
                            "algorithms/p2p/",
                            "algorithms/call.hpp",
                            "algorithms/registry.",
                            "algorithms/comm",
                            "algorithms/collectives/",
                            "algorithms/rma/",
                            "algorithms/profiles/",
                            "models/machine/",
                            "models/memory/",
                            "sim/kernel/",
                            "sim/memory/",
                            "sim/simgrid/",
                            "sim/network/",
                            "sim/observers/",
                            "sim/",
                            "native/",
                            "scenarios/nonblocking/",
                            "scenarios/benchmarks/",
                            "scenarios/cases/",
                            "scenarios/sweep/",
                            "scenarios/",
                            "trace/recording/",
                            "trace/pmpi/",
                            "tools/report/",
                            "tools/measurements/csv/",
                            "tools/measurements/",
                            "tools/plugins/",
                            "tools/mpi/",
                            "tools/list/",
                            "tools/simulate/",
                            "tools/explain/",
                            "tools/calibrate/",
                            "tools/validate/",
                            "tools/check/",
                            "tools/deploy/",
                            "tools/replay/",
                            "tools/record/",
                            "tools/place/",
                            "tools/tune/",
                            "cli/"};

/// A sub-folder is listed before its parent, so the first match is the most specific.
std::size_t layer_of(const std::string& path) {
  const auto* layer =
      std::ranges::find_if(layers, [&](const char* one) { return path.starts_with(one); });
  INFO(path << " is in no layer");
  REQUIRE(layer != layers.end());
  return layer - layers.begin();
}

TEST_CASE("includes run one way between the folders") {
  const fs::path root = SHMSIM_SOURCE_DIR;
  const std::regex include(R"(#include "shmsim/([^"]+))");
  int includes = 0;
  for (const char* top :
       {"base", "algorithms", "models", "sim", "native", "scenarios", "trace", "tools"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(root / top)) {
      if (file.extension() != ".cpp" && file.extension() != ".hpp") continue;
      const std::string name = file.lexically_relative(root);
      const std::string text = read_text_file(file, mib);
      for (std::sregex_iterator found(text.begin(), text.end(), include), end; found != end;
           ++found, ++includes) {
        INFO(name << " includes " << found->str(1));
        CHECK(layer_of(found->str(1)) <= layer_of(name));
      }
    }
  }
  CHECK(includes > 1000);
}

}  // namespace
}  // namespace shmsim
