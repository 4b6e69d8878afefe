// Machines whose parameters come from another: by `include`, by `relative`, or as defaults.
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

namespace {

/// Two sockets of 16 cores, in round numbers.
const std::string measured_base = R"(version = 2
name = "base"
description = "The base"
[topology]
synthetic = "pack:2 numa:1 l3:1 core:16 pu:1"
[data_sheet]
clock_ghz = 2
relative_ipc = 1
memory_channels = 4
memory_mts = 3000
socket_links = 2
socket_link_peak_gbps = 20
[measured]
atomic_ns = 8
cma_call_ns = 1200
line_same_l3_ns = 40
memory_same_numa_ns = 86
l3_gbps = 200
memory_gbps = 60
home_gbps = 50
socket_link_gbps = 30
[overheads.shmsim]
send_cycles = 70
[errors.shmsim]
bcast.fitted = { median_pct = 5, p90_pct = 14, rows = 120 }
)";

Machine beside_base(const std::string& text) {
  const test::TemporaryDirectory directory;
  directory.write("base.toml", measured_base);
  return load_machine(directory.write("derived.toml", text));
}

std::string with_topology(const std::string& heading, const std::string& synthetic) {
  return fmt::format("{}\n[topology]\nsynthetic = '{}'\n", heading, synthetic);
}

ParameterOrigin origin_in(const Machine& machine, std::string_view name) {
  return machine.origin(*find_parameter(name));
}

}  // namespace

TEST_CASE("an include of the same hardware keeps everything that the file does not replace") {
  const Machine machine = beside_base("include = 'base.toml'\n[estimated]\natomic_ns = 9");
  CHECK(machine.description() == "The base");
  CHECK(machine.topology().cores.size() == 32);
  CHECK(machine.parameters().atomic_ns == 9);
  CHECK(origin_in(machine, "atomic_ns") == ParameterOrigin::estimated);
  CHECK(machine.parameters().l3_gbps == 200);
  CHECK(origin_in(machine, "l3_gbps") == ParameterOrigin::measured);
  CHECK(machine.overheads("shmsim").at("send_cycles") == 70);
  CHECK(machine.observed_errors().size() == 1);
  CHECK(machine.has_own_fit());

  CHECK(parse_machine_file("include = 'epyc-7h12'", "m").model_digest("openmpi-4.1-ucx") ==
        load_machine("epyc-7h12").model_digest("openmpi-4.1-ucx"));
}

TEST_CASE("an include with another topology is scaled, and has no evidence of its own") {
  const Machine machine =
      beside_base(with_topology("include = 'base.toml'", "pack:2 numa:1 l3:1 core:64 pu:1"));
  const MachineParameters& scaled = machine.parameters();
  CHECK(scaled.l3_gbps == Approx(200 * 64 / 16));
  CHECK(scaled.line_ns.l3 == Approx(40.0 * (12 + 8) / (12 + 4)));
  CHECK(scaled.memory_gbps == 60);  // The channels are the same.
  CHECK(scaled.atomic_ns == 8);
  CHECK(origin_in(machine, "atomic_ns") == ParameterOrigin::estimated);
  CHECK(origin_in(machine, "poll_ns") == ParameterOrigin::assumed);
  CHECK(machine.overheads("shmsim").at("send_cycles") == 70);
  CHECK(machine.observed_errors().empty());
  CHECK(machine.evidence() == "not measured: scaled from base");
}

TEST_CASE("each figure of the data sheet scales the costs that it causes") {
  const MachineParameters scaled = beside_base(R"(include = "base.toml"
[data_sheet]
clock_ghz = 4
relative_ipc = 1.5
memory_channels = 8
memory_mts = 4500
socket_links = 3
socket_link_peak_gbps = 40
)")
                                       .parameters();
  CHECK(scaled.clock_ghz == 4);
  CHECK(scaled.atomic_ns == Approx(8 / 2));
  CHECK(scaled.cma_call_ns == Approx(1200.0 / 2 / 1.5));
  CHECK(scaled.l3_gbps == Approx(200 * 2));
  CHECK(scaled.line_ns.l3 == 40);  // A mesh has its own clock.
  CHECK(scaled.memory_gbps == Approx(60 * 2 * 1.5));
  CHECK(scaled.home_gbps == Approx(50 * 2 * 1.5));
  CHECK(scaled.socket_link_gbps == Approx(30 * 1.5 * 2));
}

TEST_CASE("sub-NUMA clusters share a socket's bandwidth, and keep its mean latency") {
  const MachineParameters scaled =
      beside_base(with_topology("include = 'base.toml'", "pack:2 l3:1 group:2 [numa] core:8 pu:1"))
          .parameters();
  CHECK(scaled.memory_gbps == Approx(60 / 2));
  CHECK(scaled.socket_link_gbps == Approx(30 / 2));
  CHECK(scaled.l3_gbps == 200);
  CHECK(scaled.memory_ns.numa == Approx(80));  // The mean of 80 and 92 is 86.
  CHECK(scaled.memory_ns.socket == Approx(80 * 1.15));
}

TEST_CASE("one NUMA node in place of four has all their channels, and their mean distance") {
  const MachineParameters four = load_machine("epyc-7h12").parameters();
  const MachineParameters one =
      parse_machine_file(with_topology("include = 'epyc-7h12'", "pack:2 [numa] l3:16 core:4 pu:1"),
                         "m")
          .parameters();
  CHECK(one.memory_gbps == Approx(4 * four.memory_gbps));
  CHECK(one.line_ns.numa == Approx((four.line_ns.numa + 3 * four.line_ns.socket) / 4));
  CHECK(one.line_ns.l3 == four.line_ns.l3);
  CHECK(one.die_in_gbps == four.die_in_gbps);
}

TEST_CASE("the defaults grow with the socket, but do not shrink for a part of one") {
  const MachineParameters typical;
  const MachineParameters large = load_machine("synthetic:pack:1 core:96 pu:1").parameters();
  CHECK(large.l3_gbps == Approx(typical.l3_gbps * 96 / 12));
  CHECK(large.memory_gbps == Approx(typical.memory_gbps * 4));  // 8 to the power of 2/3
  const Machine small = load_machine("synthetic:core:2 pu:1");
  for (const ParameterField& field : parameter_fields()) {
    CHECK(small.value(field) == Approx(field.get(typical)));
  }
  const Machine stated = parse_machine_file(
      with_topology("[data_sheet]\nmemory_channels = 10\nmemory_mts = 5000", "core:96 pu:1"), "m");
  CHECK(stated.parameters().memory_gbps == Approx(0.78 * 400));
}

TEST_CASE("a relative replaces the fit of an included machine") {
  const Machine from_file =
      parse_machine_file("include = 'epyc-9374f'\nrelative = 'epyc-7h12'", "m");
  Machine left_out = load_machine("epyc-9374f");
  REQUIRE(left_out.has_own_fit());
  left_out.derive_from(load_machine(left_out.relative()));
  for (const Machine& machine : {from_file, left_out}) {
    CHECK_FALSE(machine.has_own_fit());
    CHECK(machine.observed_errors().empty());
    CHECK(machine.overheads().empty());
    // Twelve channels at 4800 against eight at 3200, and one L3 on a die against two.
    const MachineParameters relative = load_machine("epyc-7h12").parameters();
    CHECK(machine.parameters().memory_gbps == Approx(relative.memory_gbps * 1.5 * 1.5));
    CHECK(machine.parameters().die_in_gbps == Approx(relative.die_in_gbps * 1.5 * 2));
  }
}

TEST_CASE("a derived machine is written so that it needs no other file") {
  const Machine machine =
      beside_base(with_topology("include = 'base.toml'", "pack:1 numa:2 l3:1 core:8 pu:1"));
  const Machine copy = parse_machine_file(format_machine_file(machine), "m");
  CHECK(copy.model_digest("shmsim") == machine.model_digest("shmsim"));
  CHECK(copy.data_sheet() == machine.data_sheet());

  const Machine preset = load_machine("epyc-7763");
  CHECK(parse_machine_file(format_machine_file(preset), "m").evidence() == preset.evidence());
}

TEST_CASE("a path is relative to the file that names it, and no file may lead back to itself") {
  const test::TemporaryDirectory directory;
  create_directory(directory.path() / "site");
  directory.write("site/base.toml", measured_base);
  directory.write("site/node.toml", "include = 'base.toml'");
  directory.write("mine.toml", "include = 'site/node.toml'");
  CHECK(load_machine("mine.toml", directory.path()).parameters().l3_gbps == 200);

  const auto refusal = [&](const std::string& text) {
    directory.write("site/base.toml", text);
    return refusal_of([&] { load_machine("mine.toml", directory.path()); });
  };
  CHECK_THAT(refusal("include = '../mine.toml'"), Contains("mine.toml is derived from itself"));
  CHECK_THAT(refusal("relative = './base.toml'"), Contains("base.toml is derived from itself"));
  CHECK_THAT(refusal("include = 'absent.toml'"), Contains("base.toml:1: include: cannot read"));
  CHECK_THAT(refusal("include = 'epyc7763'"), Contains("did you mean 'epyc-7763'"));
}

TEST_CASE("the manual's NPS and SNC modes keep the cores and the memory of their presets") {
  const std::string page = read_text_file(SHMSIM_SOURCE_DIR "/docs/machines.md", mib);
  const auto [mode, nodes] =
      GENERATE(table<std::string, int>({{"NPS1", 1}, {"NPS2", 2}, {"SNC2", 2}, {"SNC4", 4}}));
  const auto cells = split(std::string_view(page).substr(page.find("| " + mode + " |")), '`');
  const Machine preset = load_machine(cells[1]);
  const Machine machine = parse_machine_file(with_topology(fmt::format("include = '{}'", cells[1]),
                                                           fmt::format("{} core:1 pu:1", cells[3])),
                                             "m");
  CHECK(machine.topology().numa_nodes == 2 * nodes);
  CHECK(machine.topology().cores.size() == preset.topology().cores.size());
  CHECK(machine.topology().l3_bytes == preset.topology().l3_bytes);
  CHECK(machine.parameters().memory_gbps * 2 * nodes ==
        Approx(preset.parameters().memory_gbps * preset.topology().numa_nodes));
}
