#include "shmsim/scenarios/cases/scenario.hpp"

#include <random>

#include "shmsim/scenarios/backends.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/refusal.hpp"

using namespace shmsim;
using Catch::Contains;
using Catch::StartsWith;
using test::refusal_of;

namespace {

using Texts = std::vector<std::string>;

Texts items_of(std::string_view key, const std::string& list) {
  Scenario scenario;
  scenario.set_option(key, {list});
  return scenario.items(key);
}

std::vector<Case> cases_of(const Scenario& scenario) {
  return scenario.cases(built_in_registry());
}

Scenario from_file(const std::string& text) {
  const test::TemporaryDirectory directory;
  Scenario scenario;
  scenario.read_file(directory.write("s.toml", text));
  return scenario;
}

}  // namespace

TEST_CASE("ranks count up, and sizes double") {
  CHECK(items_of("ranks", "2..5, 8") == Texts{"2", "3", "4", "5", "8"});
  CHECK(items_of("bytes", "1K .. 4KiB,100") == Texts{"1024", "2048", "4096", "100"});
  CHECK(items_of("bytes", "0..4") == Texts{"0", "1", "2", "4"});
  CHECK(items_of("bytes", "3..20") == Texts{"3", "6", "12"});
  CHECK(items_of("bytes", "8..16,16,1K,1024") == Texts{"8", "16", "1024"});
}

TEST_CASE("the parameters of an algorithm take ranges and lists") {
  const auto [list, expected] = GENERATE(table<std::string, Texts>({
      {"knomial:radix=2..4", {"knomial:radix=2", "knomial:radix=3", "knomial:radix=4"}},
      {"pipeline:segsize=512..2K,auto",
       {"pipeline:segsize=512", "pipeline:segsize=1K", "pipeline:segsize=2K", "auto"}},
      {"chain:fanout=1..2:segsize=0..1",
       {"chain:fanout=1:segsize=0", "chain:fanout=1:segsize=1", "chain:fanout=2:segsize=0",
        "chain:fanout=2:segsize=1"}},
      {"hierarchical:across=knomial/radix=2..3",
       {"hierarchical:across=knomial/radix=2", "hierarchical:across=knomial/radix=3"}},
      {"knomial:radix=2,8..9,2", {"knomial:radix=2", "knomial:radix=8", "knomial:radix=9"}},
  }));
  Scenario scenario = from_file("op = 'bcast'\nbytes = 8");
  scenario.set_option("algorithm", {list});
  Texts choices;
  for (const Case& asked : cases_of(scenario)) {
    choices.push_back(asked.algorithm.text);
    CHECK_FALSE(asked.one_of_all);
  }
  CHECK(choices == expected);
}

TEST_CASE("a bad range of an algorithm is refused by name") {
  const auto [list, message] = GENERATE(table<std::string, std::string>({
      {"knomial:radix=1..4", "--algorithm: knomial:radix: '1' is not a whole number from 2"},
      {"knomial:radix=8..4", "runs backwards"},
      {"knomial:radx=2..4", "did you mean 'radix'"},
      {"knomal:radix=2..4", "did you mean 'knomial'"},
  }));
  Scenario scenario = from_file("op = 'bcast'");
  scenario.set_option("algorithm", {list});
  CHECK_THAT(refusal_of([&] { cases_of(scenario); }), Contains(message));
}

TEST_CASE("a setting that is a size takes a range, and a path keeps its dots") {
  const auto settings_of = [](const std::string& typed) {
    Texts texts;
    for (const Case& asked : cases_of(from_file("bytes = 8\nset = '" + typed + "'"))) {
      texts.push_back(asked.settings_text());
    }
    return texts;
  };
  CHECK(settings_of("eager_limit=1K..2K") == Texts{"eager_limit=1K", "eager_limit=2K"});
  CHECK(settings_of("l3_bytes=8M..16M,1G") == Texts{"l3_bytes=8M", "l3_bytes=16M", "l3_bytes=1G"});
  CHECK(settings_of("some_file=../a") == Texts{"some_file=../a"});
}

TEST_CASE("commas in a synthetic description or in a file's name do not make a list") {
  CHECK(items_of("machine", "host,synthetic:core:2 pu:2(indexes=0,2,1,3),a.xml") ==
        Texts{"host", "synthetic:core:2 pu:2(indexes=0,2,1,3)", "a.xml"});

  const test::TemporaryDirectory directory;
  const std::string path = directory.write("rack 1, node (2.xml", "");
  CHECK(items_of("machine", path + ",host") == Texts{path, "host"});
  CHECK(items_of("placement", "core, file:" + path + ",numa") ==
        Texts{"core", "file:" + path, "numa"});
}

TEST_CASE("numbers that a command sets are checked as typed ones are") {
  Scenario scenario;
  scenario.set_numbers("ranks", {2, 5});
  CHECK(scenario.given("ranks"));
  CHECK(scenario.cases(Registry()).back().ranks == 5);
  CHECK_THAT(refusal_of([&] { scenario.set_numbers("ranks", {0}); }),
             StartsWith("--ranks: 0 is not from 1"));
}

TEST_CASE("each operation has its own name, and each collective has an operation") {
  for (const Op* op : all_ops()) CHECK(find_op(op->name()) == op);
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    CHECK(find_op(collective_names[index])->collective() == static_cast<Collective>(index));
  }
}

TEST_CASE("a bad option is refused by name") {
  const auto [key, list, message] = GENERATE(table<std::string, std::string, std::string>({
      {"ranks", "0", "--ranks: '0' is not a whole number from 1 to 131072"},
      {"ranks", "2..200000", "--ranks: '200000' is not a whole number from 1 to 131072"},
      {"ranks", "8..2", "--ranks: the range '8..2' runs backwards"},
      {"ranks", "2-16", "--ranks: '2-16' is neither a number nor a range, which is FIRST..LAST"},
      {"ranks", "2..all", "--ranks: a range cannot end in all"},
      {"nodes", "all", "--nodes: 'all' is not a whole number"},
      {"bytes", "2G", "--bytes: 2G is not from 0 to 1G"},
      {"bytes", "-8", "--bytes: '-8' is not a size"},
      {"bytes", "4,096", "--bytes: '4,096' seems to have a thousands separator"},
      {"iterations", "1..99999999", "--iterations: more than 250000 values"},
      {"op", "alreduce", "--op: unknown operation 'alreduce'; did you mean 'allreduce'?"},
      {"op", "bcast,", "--op: a value is missing"},
      {"nodes", "0", "--nodes: '0' is not a whole number from 1 to 16384"},
      {"set", "cma", "--set: 'cma' is not KEY=VALUE"},
      {"set", "cma=on,cells=4", "--set: 'cma=on,cells=4' is not KEY=VALUE"},
      {"format", "csv,json", "--format: unknown format 'csv,json'"},
      {"jobs", "0", "--jobs: '0' is not a whole number"},
  }));
  CHECK_THAT(refusal_of([&name = key, &typed = list] { items_of(name, typed); }),
             StartsWith(message));
}

TEST_CASE("any list of sizes is refused, or reads back from its items") {
  std::mt19937 random(1);
  const Texts pieces{"0", "1", "8", "99", "K", "M", "G", "iB", "..", "..", ",", " ", "-", "."};
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string list;
    for (auto count = random() % 6; count > 0; --count) list += pieces[random() % pieces.size()];
    Texts items;
    refusal_of([&] { items = items_of("bytes", list); });
    if (!items.empty()) ++accepted;
    for (const std::string& item : items) REQUIRE(items_of("bytes", item) == Texts{item});
  }
  CHECK(accepted > 100);
}

TEST_CASE("lists multiply, with sizes varying fastest") {
  Scenario scenario;
  scenario.set_option("bytes", {"8", "16"});
  scenario.set_option("ranks", {"2,3"});
  scenario.set_option("set", {"cma=on,off", "cells = 4"});
  Texts rows;
  for (const Case& asked : cases_of(scenario)) {
    rows.push_back(
        fmt::format("{} {} {}", asked.settings_text(), asked.ranks, asked.benchmark.bytes));
  }
  CHECK(rows == Texts{"cma=on;cells=4 2 8", "cma=on;cells=4 2 16", "cma=on;cells=4 3 8",
                      "cma=on;cells=4 3 16", "cma=off;cells=4 2 8", "cma=off;cells=4 2 16",
                      "cma=off;cells=4 3 8", "cma=off;cells=4 3 16"});
}

TEST_CASE("a barrier has one size unless sizes are given") {
  Scenario scenario;
  scenario.set_option("op", {"barrier,bcast"});
  CHECK(cases_of(scenario).size() == 1 + 18);
  CHECK(cases_of(scenario).front().benchmark.bytes == 0);
  scenario.set_option("bytes", {"8,16"});
  CHECK(cases_of(scenario).size() == 2 + 2);
}

TEST_CASE("a sweep past the limit is refused before it is written out") {
  Scenario scenario;
  scenario.set_option("ranks", {"1..4000"});
  scenario.set_option("root", {"0..3999"});
  CHECK_THAT(refusal_of([&] { cases_of(scenario); }),
             Contains("288000000 cases, past the limit of 250000"));
}

TEST_CASE("a scenario file takes strings, numbers and arrays, and options override it") {
  Scenario scenario = from_file(
      "\xEF\xBB\xBFversion = 1\r\nop = 'Bcast'\r\nranks = [2, '4..5']\r\nbytes = '8,1K'\r\n"
      "verify = true\r\nformat = 'csv'\r\njobs = 3\r\n[set]\r\ncma = [true, 'off']\r\ncells = "
      "4\r\n");
  CHECK(scenario.items("ranks") == Texts{"2", "4", "5"});
  CHECK(scenario.controls().format == Format::csv);
  CHECK(scenario.controls().workers == 3);
  CHECK(cases_of(scenario).size() == 3 * 2 * 2);

  scenario.set_option("ranks", {"7"});
  scenario.set_option("set", {"cma=on"});
  const std::vector<Case> cases = cases_of(scenario);
  REQUIRE(cases.size() == 2);
  CHECK(cases[1].settings_text() == "cells=4;cma=on");
  CHECK(cases[1].ranks == 7);
  CHECK(cases[1].benchmark.op->name() == "bcast");
  CHECK(cases[1].benchmark.bytes == 1024);
  CHECK(cases[1].benchmark.verify);
}

TEST_CASE("settings can also be written as they follow --set") {
  const Scenario scenario = from_file("bytes = 8\nset = ['cma=on,off', 'cells=4']");
  CHECK(cases_of(scenario).back().settings_text() == "cma=off;cells=4");
}

TEST_CASE("a bad scenario file is refused at its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"\nrank = 2", "s.toml:2: unknown key 'rank'; did you mean 'ranks'?"},
      {"\n\nranks = 0", "s.toml:3: ranks: '0' is not a whole number"},
      {"ntasks_per_node = 2", "s.toml:1: ntasks_per_node is called --ppn here"},
      {"smt = 2", "s.toml:1: smt is a setting, so it belongs under [set]"},
      {"# nothing", "s.toml is empty"},
      {"ranks = []", "s.toml:1: ranks: the list is empty"},
      {"ranks = [[2]]", "s.toml:1: ranks: expected a string"},
      {"jobs = [1, 2]", "s.toml:1: jobs: takes one value"},
      {"bytes = 4K", "s.toml:1: not valid TOML"},
      {"op = “bcast”", "(use straight quotes)"},
      {R"(machine = "nodes\login.xml")", "(a backslash needs single quotes around its text)"},
      {"ranks: 4", "(a line is KEY = VALUE)"},
      {"ranks = 4\nranks = 8", "(give each key and table once)"},
      {"# caf\xE9\nranks = 4", "(save the file as UTF-8)"},
      {"ranks = 4\nRanks = 8", "s.toml:2: ranks is given twice"},
      {"cma = 'off'", "s.toml:1: cma is a setting, so it belongs under [set]"},
      {"version = 2", "s.toml:1: version: this shmsim reads up to version 1"},
      {"[case]\nranks = 2", "s.toml:2: unknown table [case]"},
  }));
  CHECK_THAT(refusal_of([&file = text] { from_file(file); }), Contains(message));
}
