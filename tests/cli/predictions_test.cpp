// Catches drift in the models, the presets and the profiles, even without the measurements in
// ../shared. predictions.csv holds the program's own earlier output, and is no measurement.
// After a change that is meant to move it, `make predictions` writes it again.
#include <map>
#include <sstream>

#include "shmsim/base/text.hpp"
#include "support/program.hpp"

using namespace shmsim;
using namespace shmsim::test;

namespace {

const std::string predictions_file = SHMSIM_SOURCE_DIR "/tests/cli/predictions.csv";

/// Each line has a case, and after the last comma its time.
std::string predictions() {
  std::string text = "machine,library,op,ranks,placement,bytes,latency_us\n";
  for (const auto& machine : rows_of("list machines")) {
    const std::string name = machine.at("machine");
    if (name == "host") continue;
    // Two machines are enough to watch the other libraries.
    const bool has_all = name == "xeon-6126" || name == "epyc-7h12";
    for (const char* cases : {"--op pingpong --placement core,socket --bytes 8,128K",
                              "--op allreduce,alltoall --ranks 12 --bytes 8,16K"}) {
      for (const auto& row :
           rows_of(fmt::format("simulate --machine {} --library {} --iterations 8 {}", name,
                               has_all ? "shmsim,openmpi-4.1-ucx,mpich-4" : "shmsim", cases))) {
        for (const char* key : {"machine", "library", "op", "ranks", "placement", "bytes"}) {
          text +=
              (row.at(key).is_string() ? row.at(key).get<std::string>() : row.at(key).dump()) + ',';
        }
        text += fmt::format("{:.4g}\n", row.at("latency_us").get<double>());
      }
    }
  }
  return text;
}

std::map<std::string, double> times_in(const std::string& text) {
  std::map<std::string, double> times;
  std::istringstream lines(text.substr(text.find('\n') + 1));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t comma = line.rfind(',');
    times[line.substr(0, comma)] = parse_number(line.substr(comma + 1));
  }
  return times;
}

}  // namespace

TEST_CASE("the presets predict what they did, within 1%") {
  const std::string fresh = predictions();
  const char* update = std::getenv("SHMSIM_UPDATE_PREDICTIONS");
  if (update != nullptr && update == std::string_view("1")) write_file(predictions_file, fresh);

  INFO("If the change is meant, run `make predictions`.");
  const std::map<std::string, double> now = times_in(fresh);
  std::map<std::string, double> before = times_in(read_text_file(predictions_file, mib));
  REQUIRE_FALSE(now.empty());
  CHECK(now.size() == before.size());
  for (const auto& [name, latency_us] : now) {
    CAPTURE(name);
    CHECK(latency_us == Approx(before[name]).epsilon(0.01));
  }
}
