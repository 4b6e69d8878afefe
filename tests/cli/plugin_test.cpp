#include <algorithm>

#include "support/program.hpp"

using namespace shmsim;
using Catch::Contains;

namespace {

/// Writes `NAME.cpp`, with `body` in its entry point. It includes few headers, so that it compiles
/// quickly.
std::string plugin(const std::string& name, const std::string& body,
                   const std::string& before = "") {
  return fmt::format(R"(cat > '{}.cpp' <<'END'
#include <shmsim/algorithms/registry.hpp>
using namespace shmsim;
{}
extern "C" void shmsim_plugin(Registry& registry) {{ {} }}
END
)",
                     name, before, body);
}

std::string adding(const std::string& name, const std::string& algorithm = "") {
  return fmt::format(
      R"(registry.add({{Collective::bcast, {}, "", +[](Comm&, const Call& call) {{ {} }}}});)",
      name, algorithm);
}

}  // namespace

TEST_CASE("the tutorial goes from an empty file to a native run in under 50 lines") {
  const std::string source = test::block_of("extending.md", "cpp");
  const std::string commands = test::block_of("extending.md", "sh");
  CHECK(std::ranges::count(source + commands, '\n') < 50);

  const test::Ending ending = test::shell(
      fmt::format("set -e; PATH=\"${{shmsim%/*}}:$PATH\"\ncat > my_allreduce.cpp <<'END'\n{}END\n{}"
                  "shmsim explain --plugin my_allreduce.cpp --machine xeon-6126 --algorithm "
                  "mine:radix=3 --bytes 8\n"
                  "shmsim place --plugin my_allreduce.cpp --machine xeon-6126 --algorithm mine "
                  "--bytes 8 --tries 1\n"
                  "shmsim tune --plugin my_allreduce.cpp --machine xeon-6126 --op allreduce "
                  "--algorithm mine --ranks 4 --bytes 8",
                  source, commands));
  CAPTURE(ending.err);
  CHECK(ending.status == 0);
  CHECK_THAT(ending.out, Contains("passed") && Contains("Simulated on") &&
                             Contains("Run on host") && Contains("mine:radix=3"));
}

TEST_CASE("tune refuses a plugin that wins by leaving out its work") {
  const test::Ending ending = test::shell(
      plugin("idle", R"(registry.add({Collective::bcast, "idle", "", idle});)",
             "void idle(Comm&, const Call&) {}") +
      R"("$shmsim" tune --plugin idle.cpp --machine xeon-6126 --op bcast --bytes 8 -o out; echo $? $(ls))");
  CHECK(ending.out == "1 idle.cpp\n");
  CHECK_THAT(ending.err, Contains("fails `check`") && Contains("wrong result"));
}

TEST_CASE("a plugin is compiled again when, and only when, something that it includes changes") {
  const test::Ending ending =
      test::shell(plugin("my plugin", adding("NAME"), "#include \"na#me $1.hpp\"") + R"(
    printf '#!/bin/sh\n[ "$1" = --version ] || echo compiled\nexec c++ "$@"\n' > cxx; chmod +x cxx
    name() { echo "#define NAME \"$1\"" > 'na#me $1.hpp'; }
    list() { CXX=./cxx "$shmsim" list algorithms --op bcast --plugin 'my plugin.cpp' 2>&1 | grep -Eo 'compiled|mine1|mine2'; }
    name mine1; list; list; name mine2; list; name mine1; list
    stat -c %a "$XDG_CACHE_HOME"/shmsim-plugins-1)");
  CHECK(ending.out == "compiled\nmine1\nmine1\ncompiled\nmine2\nmine1\n700\n");
}

TEST_CASE("a damaged entry of the cache is compiled again") {
  const test::Ending ending = test::shell(plugin("p", adding("\"mine\"")) + R"(
    list() { "$shmsim" list algorithms --plugin p.cpp | grep -c mine; }
    list; object=$(ls "$XDG_CACHE_HOME"/shmsim-plugins-1/*.so)
    truncate -s 5000 "$object"; list
    printf damage | dd of="$object" conv=notrunc status=none; list
    truncate -s 100 "${object%-*}.d"; list)");
  CHECK(ending.out == "1\n1\n1\n1\n");
}

TEST_CASE("several processes can fill the cache at once") {
  const test::Ending ending = test::shell(plugin("p", adding("\"mine\"")) + R"(
    for job in 1 2 3; do "$shmsim" list algorithms --plugin p.cpp | grep -c mine & done; wait
    ls "$XDG_CACHE_HOME"/shmsim-plugins-1 | sed 's/.*\.//' | sort)");
  CHECK(ending.out == "1\n1\n1\nd\nso\n");
}

TEST_CASE("a cache that others can write to is refused") {
  const test::Ending ending = test::shell(plugin("p", adding("\"mine\"")) + R"(
    mkdir -p -m 777 "$XDG_CACHE_HOME"/shmsim-plugins-1; "$shmsim" list algorithms --plugin p.cpp)");
  CHECK(ending.status == 2);
  CHECK_THAT(ending.err, Contains("only you can use"));
}

TEST_CASE("what is wrong with a plugin reaches the user") {
  using Row = std::tuple<std::string, std::string, int, std::string>;
  const std::string dereferences = adding("\"mine\"", "call.out[0] = {};");
  const auto [body, command, status, message] = GENERATE_COPY(values<Row>({
      {"undeclared;", "list algorithms", 2, "p.cpp:4:53: error"},
      {"", "list algorithms", 2, "p.cpp adds no algorithm"},
      {adding("\"binomial\""), "list algorithms", 2,
       "p.cpp: bcast already has an algorithm named 'binomial'"},
      {adding("\"a:b\""), "list algorithms", 2, "'a:b' cannot be a name"},
      {"__builtin_trap();", "list algorithms", 1, "the plugin p.cpp crashed while it was loaded"},
      {dereferences, "simulate --op bcast --algorithm mine --bytes 8", 1, "cannot be dereferenced"},
      {dereferences, "explain --op bcast --algorithm mine --bytes 8", 1, "probably in a plugin"},
  }));
  const test::Ending ending = test::shell(plugin("p", body) + "\"$shmsim\" " + command +
                                          " --machine xeon-6126 --plugin p.cpp");
  CHECK(ending.status == status);
  CHECK_THAT(ending.err, Contains(message));
}

TEST_CASE("a scenario file cannot name a plugin") {
  const test::Ending ending = test::shell(plugin("p", adding("\"mine\"")) + R"(
    echo 'plugin = "p.cpp"' > s.toml; "$shmsim" simulate s.toml; echo $?; ls -A "$XDG_CACHE_HOME")");
  CHECK(ending.out == "2\n");
  CHECK_THAT(ending.err, Contains("unknown key 'plugin'"));
}
