#include <numeric>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/explain/comparison.hpp"
#include "shmsim/tools/report/columns.hpp"
#include "shmsim/tools/report/description.hpp"
#include "shmsim/tools/report/wording.hpp"
#include "support/catch.hpp"
#include "support/skip.hpp"

using namespace shmsim;
using Catch::Contains;
using sim::Activity;

namespace {

using Options = std::vector<std::pair<std::string, std::string>>;

/// By default, a case has one timed call, on 2 sockets x 2 L3s x 3 cores.
std::vector<Explanation> explain_all(const Options& options) {
  static const Registry registry = built_in_registry();
  Scenario scenario;
  scenario.set_option("machine", {"synthetic:pack:2 numa:1 l3:2 core:3 pu:1"});
  scenario.set_option("iterations", {"1"});
  for (const auto& [key, list] : options) scenario.set_option(key, {list});
  std::vector<Explanation> explanations;
  for (const ResolvedCase& resolved : Resolver(registry, Backend::simulated).resolve(scenario)) {
    explanations.push_back(explain(resolved));
  }
  REQUIRE(!explanations.empty());
  return explanations;
}

double sum_of(const Terms& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0,
                         [](double sum, const Term& term) { return sum + term.us; });
}

void check_sums(const Explanation& explanation) {
  INFO(identify(explanation.result));
  const auto& parts = explanation.path.parts.parts;
  CHECK(std::accumulate(parts.begin(), parts.end(), Duration{}) == explanation.path.length());
  CHECK(std::ranges::min(parts) >= Duration{});
  // The only timed call is the explained one, so the path and the skew are all of the latency.
  CHECK(explanation.terms().back().us == Approx(0).margin(1e-9));
}

std::vector<std::string> steps_of(const Explanation& explanation) {
  std::vector<std::string> steps;
  steps.reserve(explanation.steps.size());
  for (const Step& step : explanation.steps) {
    steps.push_back(std::string(step.depth, '>') + std::to_string(step.shape.ranks) + " " +
                    step.selection.ran().text());
  }
  return steps;
}

}  // namespace

TEST_CASE("the parts of the critical path add up exactly, for every algorithm") {
  const std::string op(GENERATE(from_range(collective_names.begin(), collective_names.end())));
  const Options options{{"op", op}, {"algorithm", "all"}, {"ranks", "1,4,7"}, {"bytes", "8,40K"}};
  std::ranges::for_each(explain_all(options), check_sums);
}

TEST_CASE("the parts of the critical path add up exactly, for every queue and method") {
  const QueueDesign& design = GENERATE(from_range(built_in_queues()));
  std::ranges::for_each(explain_all({{"op", "pingpong,bandwidth,message_rate,bcast,alltoall"},
                                     {"set", "queue=" + std::string(design.name)},
                                     {"set", "cma=off"},
                                     {"method", "osu,back-to-back"},
                                     {"ranks", "3"},
                                     {"bytes", "0,100,40K"}}),
                        check_sums);
}

TEST_CASE("an explanation has the latency of a simulation, and a call near it") {
  const Explanation explanation =
      explain_all(
          {{"library", "openmpi-4.1"}, {"ranks", "6"}, {"bytes", "8"}, {"iterations", "200"}})
          .front();
  const double latency_us = measure(explanation.result.resolved).latency_us;
  CHECK(explanation.result.measurement->latency_us == latency_us);
  CHECK(std::abs(explanation.terms().back().us) < 0.02 * latency_us);
}

TEST_CASE("a message is copied twice through the queue, or once by the kernel") {
  const auto both = explain_all(
      {{"library", "openmpi-4.1"}, {"op", "pingpong"}, {"bytes", "1M"}, {"set", "cma=on,off"}});
  const Explanation& on = both.at(0);
  const Explanation& off = both.at(1);
  using Moved = std::map<Activity, std::size_t>;
  CHECK(on.traffic.messages == 2);
  CHECK(copies_of(on.traffic.largest_protocol) == 1);
  CHECK(on.moved_bytes == Moved{{Activity::kernel_copy, 2 * mib}});
  CHECK(on.path.parts[Activity::copy] == Duration{});
  CHECK(copies_of(off.traffic.largest_protocol) == 2);
  CHECK(off.moved_bytes == Moved{{Activity::copy, 4 * mib}});
  CHECK(off.path.parts[Activity::kernel_copy] == Duration{});

  CHECK(sum_of(difference(on, off)) ==
        Approx(off.result.measurement->latency_us - on.result.measurement->latency_us));
  CHECK_THAT(describe_difference(on, off), Contains("copying +") && Contains("kernel copy -"));
  CHECK(describe_difference(on, on) == "takes the same time");
}

TEST_CASE("the payload of a short message is counted, and its header is not") {
  const Explanation explanation = explain_all({{"op", "pingpong"}, {"bytes", "8"}}).front();
  CHECK(explanation.moved(Activity::copy) == 2 * 2 * 8);  // Two messages, in and out.
}

TEST_CASE("a higher cost of sending shows as software overhead, and as nothing else") {
  const auto both = explain_all({{"op", "pingpong"},
                                 {"bytes", "8"},
                                 {"set", "clock_ghz=2"},
                                 {"set", "send_cycles=1000,1400"}});
  // 400 cycles at 2 GHz, once for each message.
  CHECK_THAT(describe_difference(both.at(0), both.at(1)),
             Catch::EndsWith("(+0.200 us): software overhead +0.200"));
}

TEST_CASE("the steps of a hierarchy are those of a leader") {
  const Explanation explanation =
      explain_all({{"op", "bcast"},
                   {"algorithm", "hierarchical:by=socket:within=binomial:across=basic_linear"},
                   {"ranks", "12"},
                   {"bytes", "8"}})
          .front();
  const std::vector<std::string> steps = steps_of(explanation);
  REQUIRE(steps.size() == 4);
  CHECK_THAT(steps[0], Catch::StartsWith("12 hierarchical"));
  CHECK_THAT(steps[1], Catch::StartsWith(">2 hierarchical"));
  CHECK(steps[2] == ">>2 basic_linear");
  CHECK(steps[3] == ">6 binomial");
  CHECK(explanation.steps_rank == 0);
  CHECK(explanation.traffic.messages == 11);
}

TEST_CASE("each node's links have their own load") {
  test::need_simgrid();
  const Explanation explanation =
      explain_all({{"op", "alltoall"}, {"bytes", "1M"}, {"nodes", "4"}, {"ppn", "12"}}).front();
  int of_last_node = 0;
  for (const auto& resource : explanation.resources) {
    CHECK(explanation.utilisation(resource) <= 1);
    if (resource.name.ends_with(" of node 3")) ++of_last_node;
  }
  CHECK(of_last_node > 0);
}

TEST_CASE("the text names the rule, each fall-back, each core and an extrapolation") {
  const Options sixteen{{"machine", "xeon-6126"}, {"library", "openmpi-4.1"}, {"type", "double"},
                        {"ranks", "16"},          {"placement", "socket"},    {"bytes", "8"}};
  CHECK_THAT(describe(explain_all(sixteen).front()),
             Contains("segmented_ring: openmpi-4.1's allreduce table picks it") &&
                 Contains("falls back to ring") && Contains("falls back to recursive_doubling") &&
                 Contains("ranks 1,3,..,15 on cores 12-19") && !Contains("extrapolated"));
  CHECK_THAT(describe(explain_all({{"library", "mvapich2-2.3"}, {"bytes", "8"}}).front()),
             Contains("extrapolated"));
}

TEST_CASE("rounded parts add up to their rounded sum") {
  const wording::TimeFormat times(1);
  std::vector<std::string> shown;
  for (const double us : times.round_all(std::array{0.3334, 0.0, 0.3333, 0.3333})) {
    shown.push_back(times.plain(us));
  }
  CHECK(shown == std::vector<std::string>{"0.333", "0.000", "0.334", "0.333"});
  CHECK(times.with_sign(-0.0001) == "0.000");
}

TEST_CASE("runs of numbers are shortened, and keep their order") {
  CHECK(wording::numbers(std::array{0, 1, 2, 3, 8, 5, 4}) == "0-3,8,5,4");
  CHECK(wording::numbers(std::array{0, 0, 1, 1}) == "0,0,1,1");
  CHECK(wording::numbers(std::array{0, 4, 8, 12, 16, 17}) == "0,4,..,16,17");
}
