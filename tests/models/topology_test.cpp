#include "shmsim/models/machine/topology.hpp"

#include <sched.h>

#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using test::refusal_of;

namespace {

Topology synthetic(const std::string& description) {
  return parse_topology({TopologyText::Language::synthetic, description});
}

Topology from_xml(const std::string& text) {
  return parse_topology({TopologyText::Language::xml, text});
}

}  // namespace

TEST_CASE("a synthetic description gives each thread its parts") {
  const Topology topology =
      synthetic("pack:2 numa:2 l3:2(size=8388608) l2:3(size=524288) core:1 pu:2");
  CHECK(summary(topology) == "2 sockets, 4 NUMA nodes, 8 L3s, 24 cores, 48 threads");
  // Thread 37 is in core 37 / 2 = 18, L3 18 / 3 = 6, NUMA node 6 / 2 = 3 and socket 3 / 2 = 1.
  CHECK(topology.threads[37].location == Location{37, 18, 6, 3, 1});
  CHECK(topology.l3_bytes[6] == 8 * mib);
  CHECK(topology.cores[18].l2_bytes == 512 * kib);
}

TEST_CASE("what a description leaves out is filled in") {
  const Topology bare = synthetic("pu:4");
  CHECK(summary(bare) == "1 socket, 1 NUMA node, 1 L3, 4 cores, 4 threads");
  CHECK(bare.cores[3].l1_bytes == 32 * kib);
  CHECK(bare.cores[3].l2_bytes == mib);
  CHECK(bare.l3_bytes[0] == 32 * mib);

  const Topology shared_l2 = synthetic("pack:2 l2:1(size=4194304) core:4 pu:1");
  CHECK(shared_l2.cores[0].l2_bytes == mib);
  CHECK(shared_l2.l3_bytes == std::vector<std::size_t>{0, 0});
}

TEST_CASE("a bad or enormous description is refused") {
  CHECK_THAT(refusal_of([] { synthetic("pack:2 core:8"); }), Contains("ends in pu"));
  CHECK_THAT(refusal_of([] { synthetic(""); }), Contains("not a synthetic topology"));
  CHECK_THAT(refusal_of([] { synthetic("pack:0 pu:1"); }), Contains("not a synthetic topology"));
  const std::string enormous =
      GENERATE("pack:100000 core:100000 pu:2", "4097", "pack:0x1000 pu:2", "pack:99core:99pu:2",
               "pack:-1 pu:1", "pack: 99\tpu: 99", "pack:99(memory=1GB)pu:99");
  CHECK_THAT(refusal_of([&] { synthetic(enormous); }), Contains("limit of 4096"));
}

TEST_CASE("the host is the threads that the process may use") {
  cpu_set_t all;
  REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0);
  CHECK(std::ssize(parse_topology(describe_host()).threads) == CPU_COUNT(&all));

  const unsigned last = parse_topology(describe_host()).threads.back().os_index;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(last, &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  const Topology confined = parse_topology(describe_host());
  sched_setaffinity(0, sizeof all, &all);
  REQUIRE(confined.threads.size() == 1);
  CHECK(confined.threads[0].os_index == last);
  CHECK(confined.threads[0].location == Location{});
}

TEST_CASE("XML survives Windows line ends, and is refused when cut short anywhere") {
  const std::string xml = describe_host().text;
  std::string windows = "\r\n";
  for (const char letter : xml) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  CHECK(summary(from_xml(windows)) == summary(from_xml(xml)));

  for (std::size_t length = 0; length < xml.rfind('>'); length += 1 + length / 16) {
    REQUIRE_THROWS_AS(from_xml(xml.substr(0, length)), InputError);
  }
}

TEST_CASE("XML may have comments, but only one topology") {
  const std::string xml = describe_host().text;
  std::string commented = "<!-- <topology> of node 7 -->\n" + xml;
  commented.insert(commented.find("<object"), "<!-- the <object> below -->");
  CHECK(summary(from_xml(commented)) == summary(from_xml(xml)));
  CHECK_THAT(refusal_of([&] { from_xml(xml + xml); }), Contains("several <topology> elements"));
}

TEST_CASE("sizes and numbers that no machine has are refused") {
  const auto [description, message] = GENERATE(table<std::string, std::string>({
      {"l3:1(size=32) pu:2", "an L3 has 32 bytes, but must have from 1KiB to 16GiB"},
      {"l2:1(size=-1) pu:2", "an L2 has 18446744073709551615 bytes"},
      {"pu:2(indexes=0,4000000000)", "the index 4000000000 is not from 0 to 65535"},
  }));
  CHECK_THAT(refusal_of([&text = description] { synthetic(text); }), Contains(message));
}

TEST_CASE("XML on which hwloc would crash is refused") {
  std::string xml = describe_host().text;
  const std::size_t machine = xml.find("<object type=\"Machine\"");
  xml.erase(machine, xml.find('\n', machine) - machine);
  CHECK_THAT(refusal_of([&] { from_xml(xml); }), Contains("hwloc cannot read this XML"));
}

TEST_CASE("the lstopo files of real machines load") {
  const auto [file, expected] = GENERATE(table<std::string, std::string>({
      {"xeon-2s-16c-smt", "2 sockets, 2 NUMA nodes, 2 L3s, 16 cores, 32 threads"},
      {"xeon-2s-12c-interleaved", "2 sockets, 2 NUMA nodes, 2 L3s, 12 cores, 24 threads"},
      {"epyc-7763-2s", "2 sockets, 2 NUMA nodes, 16 L3s, 128 cores, 128 threads"},
      {"epyc-7451-2s-8numa", "2 sockets, 8 NUMA nodes, 16 L3s, 48 cores, 96 threads"},
      {"xeon-6140-2s-no-numa", "2 sockets, 1 NUMA node, 2 L3s, 36 cores, 72 threads"},
      {"offline-cpus", "4 sockets, 1 NUMA node, 4 L3s, 6 cores, 7 threads"},
      {"cpuset-no-l3", "6 sockets, 6 NUMA nodes, 0 L3s, 10 cores, 10 threads"},
      {"knl-two-memories", "1 socket, 4 NUMA nodes, 0 L3s, 16 cores, 64 threads"},
      {"format-v1-cluster-on-die", "2 sockets, 4 NUMA nodes, 2 L3s, 28 cores, 28 threads"},
  }));
  const auto path = test::shared_file("topologies/" + file + ".xml");
  if (!path) return;
  const Machine machine = load_machine(*path);
  CHECK(summary(machine.topology()) == expected);
  CHECK(machine.calibration() == "uncalibrated");
}

TEST_CASE("XML from a newer hwloc is refused with the way out") {
  CHECK_THAT(
      refusal_of([] { from_xml("<topology version=\"99.0\">\n</topology>"); }),
      Contains("version 99") && Contains("newer") && Contains("lstopo --export-xml-flags v2"));
}
