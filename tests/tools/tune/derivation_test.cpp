#include "shmsim/tools/tune/derivation.hpp"

#include "shmsim/base/files.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "support/cases.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace shmsim::test {
namespace {

constexpr std::string_view two_dies = R"(version = 2
relative = "epyc-7h12"
[topology]
synthetic = "pack:1 l3:2(size=16777216) l2:2(size=524288) l1d:1(size=32768) core:1 pu:1"
)";

std::string ran_in(const std::string& words, Backend backend = Backend::simulated) {
  return selection_of(case_of(words, backend)).ran().text();
}

std::string machine_with(const TemporaryDirectory& directory, std::string_view text) {
  write_file(directory.path() / "node.toml", std::string(text));
  return fmt::format("machine={} ", (directory.path() / "node.toml").string());
}

TEST_CASE("derived tables are close to the best algorithm at sizes that were not simulated") {
  Machine machine = parse_machine_file(two_dies, "two dies");
  machine.set_tables(derive_tables(machine, 0));
  REQUIRE(machine.tables().rules.size() == collective_names.size());
  const TemporaryDirectory directory;
  directory.write("base.toml", std::string(two_dies));
  const std::string node = machine_with(directory, format_tables_file(machine, "base.toml"));

  for (const auto& [op, algorithms] : std::map<std::string, std::vector<std::string>>{
           {"gather", {"shm_buffer", "cma_throttled", "basic_linear", "binomial"}},
           {"allreduce", {"shm_buffer", "shm_partitioned", "rabenseifner", "ring"}},
           {"alltoall", {"shm_buffer", "cma_exchange", "pairwise", "modified_bruck"}}}) {
    for (const std::size_t bytes : {24, 3000, 100'000, 700'000}) {
      const auto words = fmt::format("{}ranks=4 iterations=16 op={} bytes={}", node, op, bytes);
      const double own_us = simulate_case(words).max_us;
      for (const std::string& algorithm : algorithms) {
        CAPTURE(words, algorithm);
        CHECK(own_us <
              1.15 * simulate_case(fmt::format("{} algorithm={}", words, algorithm)).max_us);
      }
    }
  }
}

TEST_CASE("tables for XPMEM apply only with it, and keep the machine's other rules") {
  Machine machine =
      parse_machine_file(std::string(two_dies) + "[tables]\nreduce = 'chain'\n", "two dies");
  machine.set_tables(derive_xpmem_tables(machine, 0));
  const TemporaryDirectory directory;
  directory.write("base.toml", std::string(two_dies));
  const std::string reduce = machine_with(directory, format_tables_file(machine, "base.toml")) +
                             "op=reduce ranks=4 bytes=300000 ";
  CHECK(ran_in(reduce) == "chain");
  CHECK(ran_in(reduce + "set=xpmem=on") == "cma_partitioned");
}

TEST_CASE("no preset's table names an algorithm that falls back for uneven blocks or with SMT") {
  for (const std::string_view preset : preset_names()) {
    const std::size_t cores = load_machine(preset).topology().cores.size();
    for (const std::size_t ranks : {cores / 2, cores, cores + 3}) {
      for (const char* call : {"reduce_scatter bytes=200004", "allgather bytes=8"}) {
        const auto words = fmt::format("machine={} set=smt=2 ranks={} op={}", preset, ranks, call);
        CAPTURE(words);
        CHECK(selection_of(case_of(words)).steps.size() == 1);
      }
    }
  }
}

TEST_CASE("a profile's own rules come first, then the machine's, and then the general ones") {
  const TemporaryDirectory directory;
  const std::string node =
      machine_with(directory, std::string(two_dies) + "[tables]\nbcast = 'bytes=..1K -> chain'\n") +
      "op=bcast ranks=4 ";
  write_file(directory.path() / "mine.toml",
             "include = 'shmsim'\n[tables]\nbcast = 'bytes=..8 -> pipeline'\n");
  const std::string mine = fmt::format("library={} ", (directory.path() / "mine.toml").string());
  CHECK(ran_in(node + mine + "bytes=8") == "pipeline");
  CHECK(ran_in(node + mine + "bytes=1K") == "chain");
  CHECK(ran_in(node + mine + "bytes=2K") == "shm_buffer:chunk=32K");
  CHECK(ran_in(node + "library=openmpi-4.1") != "chain");
}

TEST_CASE("a machine's faulty rules are refused with their place") {
  const auto [table, complaint] =
      GENERATE(std::pair("bcast = 'chian'", "chian"), std::pair("bcats = 'chain'", "bcats"));
  const TemporaryDirectory directory;
  const std::string node =
      machine_with(directory, fmt::format("{}[tables]\n{}\n", two_dies, table));
  CHECK_THROWS_WITH(case_of(node + "ranks=4"),
                    Catch::Contains("node.toml: [tables]") && Catch::Contains(complaint));
}

TEST_CASE("a native run follows the tables of a file that describes this host") {
  const TemporaryDirectory directory;
  const std::string tables = "\n[tables]\nbcast = 'chain:fanout=7'\n";
  const auto ran_on = [&](std::string_view machine) {
    return ran_in(machine_with(directory, std::string(machine) + tables) + "op=bcast ranks=2",
                  Backend::native);
  };
  CHECK(ran_on("version = 2\ninclude = 'host'") == "chain:fanout=7");
  CHECK(ran_on("version = 2\n[topology]\nsynthetic = 'pack:7 core:3 pu:1'") != "chain:fanout=7");
}

}  // namespace
}  // namespace shmsim::test
