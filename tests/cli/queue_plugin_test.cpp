// Queue designs as plugins, starting from the file that the manual shows.
#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include "support/program.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

std::string tutorial_queue() {
  return block_of("extending.md", "cpp", "// batched.cpp");
}

/// Runs the commands beside `batched.cpp`. A queue is slow to compile, so each test shares one
/// cache among its commands.
class QueuePlugin {
 public:
  explicit QueuePlugin(const std::string& source) { directory_.write("batched.cpp", source); }

  Ending run(const std::string& commands) const {
    return shell(fmt::format("cd '{}'; XDG_CACHE_HOME=$PWD PATH=\"${{shmsim%/*}}:$PATH\"\n{}",
                             directory_.path().string(), commands));
  }

  nlohmann::json rows(const std::string& arguments) const {
    const Ending ending =
        run(fmt::format("shmsim {} --plugin batched.cpp --format json", arguments));
    INFO(ending.err);
    REQUIRE(ending.status == 0);
    return nlohmann::json::parse(ending.out);
  }

 private:
  TemporaryDirectory directory_;
};

const QueuePlugin& tutorial_plugin() {
  static const QueuePlugin plugin(tutorial_queue());
  return plugin;
}

TEST_CASE("the tutorial adds a queue in under 100 lines, and every command takes it") {
  CHECK(std::ranges::count(tutorial_queue(), '\n') < 100);
  const QueuePlugin& plugin = tutorial_plugin();
  const Ending ending =
      plugin.run("set -e\n" + block_of("extending.md", "sh", "shmsim check    --plugin batched"));
  CAPTURE(ending.err);
  CHECK(ending.status == 0);
  CHECK_THAT(ending.out, Contains("queue=batched;slots=8") && Contains("batched.batch=32") &&
                             Contains("B: batched, in") && Contains("Run on host"));
  CHECK_THAT(ending.err, Contains("when tuned with queue=batched"));

  const std::string on_two = "simulate --machine epyc-7h12 --bytes 8 --set queue=batched ";
  const nlohmann::json streams = plugin.rows(on_two + "--op bandwidth --set batched.batch=1,16");
  CHECK(streams.at(0)["latency_us"] != streams.at(1)["latency_us"]);
  // For each pair 32 slots of 1 KiB and a padded counter, and a page more for each rank.
  CHECK(streams.at(0)["queue_bytes"] == 2 * (2 * 32 * kib + page_bytes));
  const int calls = plugin.rows(on_two + "--op pingpong --set slots=2048").at(0)["iterations"];
  CHECK(calls == 2048);

  CHECK(plugin
            .run(R"(printf '[set]\nqueue = "batched"\nbatched.batch = 4\n' >own.toml
    shmsim simulate own.toml --plugin batched.cpp --op pingpong --bytes 8 --format csv |
      grep -c 'batched.batch=4')")
            .out == "1\n");
  for (const auto& [settings, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"queue=batched --set batched.batch=64", "batch exceeds slots"},
           {"batched.bach=4", "unknown batched setting 'bach'"},
           {"batched.batch=0", "0 is not from 1"},
           {"lamport.batch=4", "the lamport queue has no settings of its own"},
           {"batched.batch=4", "batched.batch=4 has no effect on the pair_ring queue"}}) {
    CHECK_THAT(
        plugin.run(fmt::format("shmsim simulate --plugin batched.cpp --bytes 8 --set {}", settings))
            .err,
        Contains(message));
  }
}

TEST_CASE("a plugin's queue serves the ranks of each node in a job on several") {
  need_simgrid();
  const nlohmann::json rows = tutorial_plugin().rows(
      "simulate --machine xeon-6126 --nodes 2 --ppn 3 --op alltoall --algorithm linear "
      "--bytes 8,20K --set queue=batched --verify --iterations 2");
  REQUIRE(rows.size() == 2);
  CHECK(rows.at(1)["queue"] == "batched");
}

TEST_CASE("check finds the faults of a queue, also those that only some settings show") {
  // An environment variable picks the fault, so that one compilation serves all.
  std::string source = tutorial_queue();
  const auto break_it = [&](const std::string& right, const std::string& wrong) {
    REQUIRE_THAT(source, Contains(right));
    boost::replace_first(source, right, wrong);
  };
  break_it("release)", R"(getenv("RELAXED") ? relaxed : release))");
  break_it("freed_by(sent + 1,", R"(freed_by(sent + (getenv("OVERRUN") ? 0 : 1),)");
  break_it("if (messaging[batch] >", R"(if (!getenv("UNGUARDED") && messaging[batch] >)");
  const QueuePlugin plugin(source);
  const auto checked = [&](const char* fault) {
    const Ending ending = plugin.run(fmt::format(
        "{}=1 shmsim check --plugin batched.cpp --ranks 3 --placement core --schedules 2", fault));
    CHECK(ending.status == 1);
    return ending.err;
  };
  CHECK_THAT(checked("RELAXED"), Contains("race") && Contains("at batched.cpp:"));
  CHECK_THAT(checked("OVERRUN"), Contains("race") && Contains("at batched.cpp:"));
  CHECK_THAT(checked("UNGUARDED"), Contains("deadlock") && Contains("--set slots=1 "));
}

}  // namespace
}  // namespace shmsim::test
