#include "shmsim/models/machine/machine.hpp"

#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

namespace {

const std::string two_cores = "[topology]\nsynthetic = 'core:2 pu:1'\n";

}  // namespace

TEST_CASE("the presets have the shapes of their machines") {
  const auto [name, shape, l3_bytes] = GENERATE(table<std::string, std::string, std::size_t>({
      {"xeon-6126", "2 sockets, 2 NUMA nodes, 2 L3s, 24 cores, 24 threads", 19712 * kib},
      {"xeon-e5-2690", "2 sockets, 2 NUMA nodes, 2 L3s, 16 cores, 32 threads", 20 * mib},
      {"epyc-7h12", "2 sockets, 8 NUMA nodes, 32 L3s, 128 cores, 128 threads", 16 * mib},
      {"epyc-9374f", "2 sockets, 8 NUMA nodes, 16 L3s, 64 cores, 64 threads", 32 * mib},
      {"epyc-7742", "2 sockets, 8 NUMA nodes, 32 L3s, 128 cores, 128 threads", 16 * mib},
      {"epyc-7763", "2 sockets, 8 NUMA nodes, 16 L3s, 128 cores, 128 threads", 32 * mib},
      {"epyc-9654", "2 sockets, 8 NUMA nodes, 24 L3s, 192 cores, 192 threads", 32 * mib},
      {"epyc-9755", "2 sockets, 8 NUMA nodes, 32 L3s, 256 cores, 256 threads", 32 * mib},
      {"cascadelake-2x24", "2 sockets, 2 NUMA nodes, 2 L3s, 48 cores, 48 threads", 36608 * kib},
      {"icelake-2x24", "2 sockets, 2 NUMA nodes, 2 L3s, 48 cores, 48 threads", 36 * mib},
      {"xeon-8480", "2 sockets, 2 NUMA nodes, 2 L3s, 112 cores, 112 threads", 105 * mib},
      {"thunderx2", "2 sockets, 2 NUMA nodes, 2 L3s, 64 cores, 64 threads", 32 * mib},
      {"grace-4x72", "4 sockets, 4 NUMA nodes, 4 L3s, 288 cores, 288 threads", 114 * mib},
      {"graviton3", "1 socket, 1 NUMA node, 1 L3, 64 cores, 64 threads", 32 * mib},
  }));
  const Machine machine = load_machine(name);
  CHECK(machine.name() == name);
  CHECK(summary(machine.topology()) == shape);
  CHECK(machine.topology().l3_bytes.back() == l3_bytes);
  CHECK(machine.calibration() != "uncalibrated");
  CHECK(machine.notes().empty());
}

TEST_CASE("the presets' estimates open, and have the presets' topologies") {
  const std::filesystem::path estimates = SHMSIM_SOURCE_DIR "/models/presets/estimates";
  for (const auto& file : std::filesystem::directory_iterator(estimates)) {
    CAPTURE(file.path());
    const Machine machine = load_machine(file.path().string());
    CHECK(machine.topology_text() == load_machine(machine.name()).topology_text());
    CHECK(machine.notes().empty());
  }
}

TEST_CASE("the presets number their CPUs as their operating systems do") {
  const Machine alternating = load_machine("xeon-6126");
  for (const auto& [location, os_index] : alternating.topology().threads) {
    CHECK(static_cast<int>(os_index) == 2 * (location.core % 12) + location.socket);
  }
  const Machine second_threads_last = load_machine("xeon-e5-2690");
  for (const auto& [location, os_index] : second_threads_last.topology().threads) {
    CHECK(static_cast<int>(os_index) == location.core + 16 * (location.thread % 2));
  }
}

TEST_CASE("no origin of its parameters makes a machine calibrated") {
  const auto [origin, expected] = GENERATE(table<ParameterOrigin, std::string>({
      {ParameterOrigin::measured, "estimated"},
      {ParameterOrigin::fitted, "estimated"},
      {ParameterOrigin::estimated, "estimated"},
      {ParameterOrigin::user, "uncalibrated"},
      {ParameterOrigin::assumed, "uncalibrated"},
  }));
  Machine machine = load_machine("synthetic:\"core:2 pu:1\"");
  machine.set(*find_parameter("clock_ghz"), 2, origin);
  CHECK(machine.parameters().clock_ghz == 2);
  CHECK(machine.calibration() == expected);
}

TEST_CASE("a written machine file reads back exactly") {
  const std::string base = GENERATE("host", "epyc-7h12");
  Machine machine("a \"node\"", load_machine(base).topology_text(), "two\nlines");
  std::size_t position = 0;
  for (const ParameterField& field : parameter_fields()) {
    const double within_range = field.range.min + (field.range.max - field.range.min) / 7;
    machine.set(field, field.name.ends_with("page_kib") ? 64 : within_range,
                static_cast<ParameterOrigin>(position++ % origin_names.size()));
  }

  const test::TemporaryDirectory directory;
  directory.write("node.toml", format_machine_file(machine));
  const Machine copy = load_machine("node.toml", directory.path());
  CHECK(copy.name() == machine.name());
  CHECK(copy.description() == machine.description());
  CHECK(copy.topology_text() == machine.topology_text());
  for (const ParameterField& field : parameter_fields()) {
    CHECK(copy.value(field) == machine.value(field));
    CHECK(copy.origin(field) == machine.origin(field));
  }
}

TEST_CASE("a bad machine file is refused at its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"name = 'x'", "m.toml: a machine needs [topology]"},
      {"version = 2\n" + two_cores + "[data_sheet]\npage_kib = 5",
       "m.toml:5: page_kib: 5 is not a power of two"},
      {"version = 3\n" + two_cores, "m.toml:1: version: this shmsim reads up to version 2"},
      {"version = 2\n" + two_cores + "[fitted]\nline_node_ns = 90",
       "m.toml:5: line_node_ns is now called line_cross_socket_ns"},
      {two_cores + "[fitted]\nline_l3_ns = 40\nline_same_l3_ns = 50",
       "m.toml:5: line_same_l3_ns is given twice"},
      {two_cores + "include = 'xeon-6126'", "m.toml:3: include belongs at the top of the file"},
      {two_cores + "[estimated]\nmemory_mts = 3200",
       "m.toml:4: memory_mts belongs under [data_sheet]"},
      {two_cores + "[data_sheet]\nmemory_chanels = 8",
       "m.toml:4: unknown figure 'memory_chanels'; did"},
      {two_cores + "[data_sheet]\nmemory_channels = 0",
       "m.toml:4: memory_channels: 0 is not from 1"},
      {"nmae = 'x'\n" + two_cores, "m.toml:1: unknown key 'nmae'; did you mean 'name'?"},
      {"clock_ghz = 2\n" + two_cores, "m.toml:1: clock_ghz belongs in the table of its origin"},
      {"[topology]\nsynthetic = 'core:2'", "m.toml:2: 'core:2' is not a synthetic topology"},
      {"[topolgy]\nsynthetic = 'pu:2'",
       "m.toml:2: unknown table 'topolgy'; did you mean 'topology'?"},
      {"synthetic = 'pu:2'", "m.toml:1: synthetic belongs under [topology]"},
      {two_cores + "[errors.shmsim]\nbcast.fitted.median_pct = -1", "m.toml:4: -1 is negative"},
      {"[topology]\nxml = 'node.xml'",
       "m.toml:2: xml takes a description, not a file; put include = \"node.xml\""},
      {two_cores + "xml = ''", "m.toml:3: [topology] takes either"},
      {two_cores + "[fited]\nclock_ghz = 2", "m.toml:4: unknown table 'fited'; did you mean"},
      {two_cores + "[fitted]\nclock_hz = 2", "m.toml:4: unknown parameter 'clock_hz'; did you"},
      {two_cores + "[fitted]\nclock_ghz = -2", "m.toml:4: clock_ghz: -2 is not from 0.01 to 100"},
      {two_cores + "[fitted]\nclock_ghz = nan", "m.toml:4: 'nan' is not a finite number"},
      {two_cores + "[fitted]\nclock_ghz = 2,5", "m.toml:4: not valid TOML"},
      {two_cores + "[fitted]\nclock_ghz = []", "m.toml:4: clock_ghz takes one value"},
      {two_cores + "[fitted]\nclock_ghz = 2\n[user]\nclock_ghz = 3",
       "m.toml:6: clock_ghz is given"},
  }));
  CHECK_THAT(refusal_of([&file = text] { parse_machine_file(file, "m.toml"); }),
             Catch::StartsWith(message));
}

TEST_CASE("an unknown machine is refused with the choices") {
  CHECK_THAT(refusal_of([] { load_machine("xeon6126"); }),
             Contains("did you mean 'xeon-6126'") && Contains("synthetic:"));
  CHECK_THAT(refusal_of([] { load_machine("absent.xml"); }), Contains("cannot read absent.xml"));
}
