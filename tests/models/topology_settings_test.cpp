#include "shmsim/models/machine/topology_settings.hpp"

#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/models/machine/rankfile.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

namespace {

Machine changed_by(const std::string& included, const std::string& lines) {
  return parse_machine_file("version = 2\ninclude = '" + included + "'\n[topology]\n" + lines, "m");
}

}  // namespace

TEST_CASE("smt gives the threads that a description with so many has") {
  const Topology two = load_machine("xeon-e5-2690").topology();
  const test::TemporaryDirectory directory;
  const std::string without =
      directory.write("off.toml", "version = 2\ninclude = 'xeon-e5-2690'\n[topology]\nsmt = 'off'");
  CHECK(load_machine(without).topology().threads.size() == 16);

  const Topology again = changed_by(without, "smt = true").topology();
  REQUIRE(again.threads.size() == 32);
  for (std::size_t thread = 0; thread < again.threads.size(); ++thread) {
    CHECK(again.threads[thread].location == two.threads[thread].location);
    CHECK(again.threads[thread].os_index == two.threads[thread].os_index);
  }
  const Bindings bindings = bind_ranks(two, "hwthread", 3);
  CHECK(format_rankfile(again, bindings) == format_rankfile(two, bindings));
}

TEST_CASE("a changed topology keeps its parameters, loses its calibration, and is saved") {
  const Machine preset = load_machine("xeon-6126");
  CHECK(changed_by("xeon-6126", "smt = 1\nl2_bytes = '1M'").calibrated());

  const Machine changed = changed_by("xeon-6126", "l1_bytes = '48K'\nl3_bytes = '96M'\nsmt = 4");
  CHECK_FALSE(changed.calibrated());
  for (const ParameterField& field : parameter_fields()) {
    CHECK(changed.value(field) == preset.value(field));
  }
  const Topology saved = parse_machine_file(format_machine_file(changed), "saved").topology();
  CHECK(saved.threads.size() == 96);
  CHECK(saved.cores.back().l1_bytes == 48 * kib);
  CHECK(saved.cores.back().l2_bytes == mib);
  CHECK(saved.l3_bytes == std::vector{96 * mib, 96 * mib});
}

TEST_CASE("a bad setting of a topology is refused at its line") {
  const auto [lines, message] = GENERATE(table<std::string, std::string>({
      {"smt = 0", "m:4: smt: '0' is not a whole number from 1 to 8"},
      {"l3_bytes = 32", "m:4: l3_bytes: 32 is not from 1K to 16G"},
      {"l3_byte = '1M'", "did you mean 'l3_bytes'"},
      {"synthetic = 'core:1024 pu:1'\nsmt = 8", "past the limit of 4096 hardware threads"},
      {"[estimated]\nsmt = 2", "smt belongs under [topology]"},
  }));
  CHECK_THAT(refusal_of([&text = lines] { changed_by("xeon-6126", text); }), Contains(message));
}
