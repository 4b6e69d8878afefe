// What a topology says about its processor: the kinds of its cores, and its nearest relative.
#include "lstopo_text.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::info;
using test::lstopo_text;
using test::refusal_of;

namespace {

Machine saved_by_lstopo(const std::string& xml) {
  return load_machine(test::TemporaryDirectory().write("node.xml", xml));
}

std::string x86(std::string_view vendor, int family, int model, int stepping = 0) {
  return info("CPUVendor", vendor) + info("CPUFamilyNumber", std::to_string(family)) +
         info("CPUModelNumber", std::to_string(model)) +
         info("CPUStepping", std::to_string(stepping));
}

std::string arm_core(std::string_view implementer, std::string_view part) {
  return info("CPUImplementer", implementer) + info("CPUPart", part);
}

/// One letter for each core.
std::string kinds_of(const Machine& machine) {
  std::string kinds;
  for (const auto& core : machine.topology().cores) kinds += core.is_efficiency_core ? 'E' : 'P';
  return kinds;
}

}  // namespace

TEST_CASE("a bare topology starts from the preset that is nearest to its processor") {
  const auto [processor, relative] = GENERATE(table<std::string, std::string>({
      {x86("AuthenticAMD", 23, 49), "epyc-7h12"},
      {x86("AuthenticAMD", 23, 49) + info("CPUModel", "AMD EPYC 7742 64-Core"), "epyc-7742"},
      {x86("AuthenticAMD", 25, 1), "epyc-7763"},
      {x86("AuthenticAMD", 25, 17), "epyc-9654"},
      {x86("AuthenticAMD", 25, 160), "epyc-9654"},
      {x86("AuthenticAMD", 26, 2), "epyc-9755"},
      {x86("AuthenticAMD", 21, 2), ""},
      {x86("GenuineIntel", 6, 79), "xeon-e5-2690"},
      {x86("GenuineIntel", 6, 85, 4), "xeon-6126"},
      {x86("GenuineIntel", 6, 85, 7), "cascadelake-2x24"},
      {x86("GenuineIntel", 6, 106), "icelake-2x24"},
      {x86("GenuineIntel", 6, 143), "xeon-8480"},
      {x86("GenuineIntel", 6, 173), "xeon-8480"},
      {arm_core("0x41", "0xd4f"), "grace-4x72"},
      {arm_core("0x41", "0xd40"), "graviton3"},
      {arm_core("0x43", "0x0af"), "thunderx2"},
      {info("CPUModel", "POWER9"), ""},
  }));
  CAPTURE(processor);
  const Machine machine = saved_by_lstopo(lstopo_text(processor));
  CHECK(machine.relative() == relative);
  CHECK(machine.evidence() ==
        "not measured: scaled from " + (relative.empty() ? "a typical server" : relative));
  CHECK(machine.calibration() == "uncalibrated");
  const MachineParameters start =
      relative.empty() ? MachineParameters() : load_machine(relative).parameters();
  CHECK(machine.parameters().cma_call_ns == start.cma_call_ns);
}

TEST_CASE("the lstopo files of real machines find their relatives") {
  const auto [file, relative] = GENERATE(table<std::string, std::string>({
      {"epyc-7763-2s", "epyc-7763"},
      {"epyc-7451-2s-8numa", "epyc-7h12"},
      {"xeon-6140-2s-no-numa", "xeon-6126"},
      {"xeon-2s-16c-smt", "xeon-e5-2690"},
      {"format-v1-cluster-on-die", "xeon-e5-2690"},
      {"cpuset-no-l3", ""},
  }));
  const auto path = test::shared_file("topologies/" + file + ".xml");
  if (path) CHECK(load_machine(*path).relative() == relative);
}

TEST_CASE("a file of version 2 picks a relative by its processor, and one of version 1 does not") {
  const std::string topology =
      fmt::format("[topology]\nxml = '''{}'''", lstopo_text(x86("AuthenticAMD", 26, 2)));
  CHECK(parse_machine_file("version = 2\n" + topology, "m").relative() == "epyc-9755");
  CHECK(parse_machine_file("version = 1\n" + topology, "m").relative().empty());
  CHECK(parse_machine_file("relative = 'xeon-6126'\n" + topology, "m").relative() == "xeon-6126");
}

TEST_CASE("a data sheet adds to an included lstopo file, whose relative gives the other figures") {
  const test::TemporaryDirectory directory;
  directory.write("node.xml", lstopo_text(x86("GenuineIntel", 6, 85, 4)));
  const Machine machine = load_machine(
      directory.write("m.toml", "include = 'node.xml'\n[data_sheet]\nmemory_channels = 3"));
  CHECK(machine.relative() == "xeon-6126");
  CHECK(machine.parameters().memory_gbps ==
        Approx(load_machine("xeon-6126").parameters().memory_gbps * 3 / 6));
}

TEST_CASE("an lstopo file gives the size of a page") {
  const Machine machine = saved_by_lstopo(lstopo_text("", "", 65536));
  CHECK(machine.topology().page_bytes == 65536);
}

TEST_CASE("efficiency cores are those of a much slower kind") {
  const auto [first, second, expected] = GENERATE(table<std::string, std::string, std::string>({
      {info("CoreType", "IntelCore"), info("CoreType", "IntelAtom"), "PE"},
      {info("LinuxCapacity", "446"), info("LinuxCapacity", "1024"), "EP"},
      {info("FrequencyMaxMHz", "5100"), info("FrequencyMaxMHz", "3300"), "PE"},
      // Favoured cores have a slightly higher turbo.
      {info("FrequencyMaxMHz", "4700"), info("FrequencyMaxMHz", "4500"), "PP"},
  }));
  CAPTURE(first);
  const std::string kinds = fmt::format(
      "<cpukind cpuset=\"0x1\">\n{}</cpukind>\n<cpukind cpuset=\"0x2\">\n{}</cpukind>\n", first,
      second);
  CHECK(kinds_of(saved_by_lstopo(lstopo_text("", kinds))) == expected);
}

TEST_CASE("a machine file lists the efficiency cores of a synthetic topology") {
  const auto with_list = [](const std::string& list) {
    return parse_machine_file("[topology]\nsynthetic = 'core:6 pu:2'\nefficiency_cores = " + list,
                              "m");
  };
  const Machine machine = with_list("'2-3, 5'");
  CHECK(kinds_of(machine) == "PPEEPE");
  CHECK(kinds_of(with_list("[0, '4-5']")) == "EPPPEE");
  CHECK(kinds_of(parse_machine_file(format_machine_file(machine), "m")) == "PPEEPE");
  CHECK(machine.model_digest("") != with_list("'2-3'").model_digest(""));
  for (const std::string list : {"'4-6'", "'3-'", "'3-1'", "'0,3-1'", "'1-2-3'", "'last'", "-1"}) {
    CHECK_THAT(refusal_of([&] { with_list(list); }), Contains("no list of cores from 0 to 5"));
  }
}
