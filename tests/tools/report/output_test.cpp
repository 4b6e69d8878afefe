#include <regex>

#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/report/report.hpp"
#include "support/catch.hpp"

using namespace shmsim;
using Catch::Contains;

namespace {

/// Each case takes the next of `latencies`, and runs what was asked for.
std::vector<Result> invented_results(const std::string& algorithms,
                                     const std::vector<double>& latencies) {
  static const Registry registry = built_in_registry();
  Scenario scenario;
  scenario.set_option("machine", {"synthetic:core:4 pu:1"});
  scenario.set_option("algorithm", {algorithms});
  scenario.set_option("bytes", {"8,4K"});
  std::vector<Result> results;
  for (const ResolvedCase& resolved : Resolver(registry, Backend::simulated).resolve(scenario)) {
    const double latency = latencies.at(results.size());
    results.push_back({resolved, Measurement{.latency_us = latency,
                                             .min_us = latency / 2,
                                             .max_us = latency * 2,
                                             .iterations = 3,
                                             .ran = resolved.asked.algorithm.text,
                                             .protocol = Protocol::eager}});
  }
  return results;
}

/// The ranges are as wide as the embedded errors say, so tests of the layout leave them out.
std::string without_ranges(const std::string& table) {
  const std::regex ranges(R"( +low_us +high_us| +[.0-9]+ +[.0-9]+(?=\n)|-\d+% to \+\d+% )");
  return std::regex_replace(table, ranges, "");
}

}  // namespace

TEST_CASE("CSV quotes what needs it, and keeps text from becoming a formula") {
  const Grid grid{{"a", "b", "c"},
                  {{"x,y", "say \"hi\"", "=1+1"}, {GridValue{}, std::int64_t{-3}, -0.25}}};
  CHECK(format_grid(grid, Format::csv) == "a,b,c\n\"x,y\",\"say \"\"hi\"\"\",'=1+1\n,-3,-0.25\n");
}

TEST_CASE("JSON is an array of objects with typed fields in order") {
  const Grid grid{{"z", "a"}, {{"\"\xFF", GridValue{}}, {std::int64_t{3}, 0.25}}};
  CHECK(format_grid(grid, Format::json) ==
        "[\n{\"z\":\"\\\"\xEF\xBF\xBD\",\"a\":null},\n{\"z\":3,\"a\":0.25}\n]\n");
}

TEST_CASE("CSV starts with the agreed columns, and says that a machine is uncalibrated") {
  const Report report = report_of(invented_results("ring", {0.5, 12.3456789}), Format::csv);
  CHECK_THAT(report.output,
             Catch::StartsWith("machine,library,op,algorithm,type,nodes,ranks,placement,bytes,"
                               "latency_us,min_us,max_us,ran,protocol,network,method,buffers,"
                               "settings,"));
  CHECK_THAT(report.output,
             Contains("\nsynthetic:core:4 pu:1,shmsim,allreduce,ring,float,1,2,core,4096,12.345679,"
                      "6.172839,24.691358,ring,eager,ib-100g,osu,reused,,sum,0,3,,,simulated,"
                      "uncalibrated,no,"));
  REQUIRE(report.notes.size() == 2);
  CHECK_THAT(report.notes[0], Contains("uncalibrated"));
  CHECK_THAT(report.notes[1], Contains("should hold 4 measurements in 5"));
}

TEST_CASE("the table of one algorithm lists its results under what they share") {
  std::vector<Result> results = invented_results("ring", {0.5, 99.96});
  for (Result& result : results) result.measurement->oversubscribed = true;
  CHECK(without_ranges(report_of(results, Format::table).output) ==
        R"(Simulated on synthetic:core:4 pu:1: 1 socket, 1 NUMA node, 1 L3, 4 cores, 4 threads
synthetic:core:4 pu:1 is uncalibrated: its parameters are those of a typical server
library shmsim, op allreduce, algorithm ring, type float, ranks 2, placement core

bytes  latency_us  min_us  max_us  ran   protocol
    8       0.500   0.250    1.00  ring  eager
   4K         100    50.0     200  ring  eager

Note: oversubscribed: ranks shared hardware threads, so times are not comparable
Range: should hold 4 measurements in 5; only this machine's topology is known
)");
}

TEST_CASE("the table of several algorithms marks the fastest, fall-backs and failures") {
  std::vector<Result> results =
      invented_results("ring,recursive_doubling,rabenseifner", {1, 20, 1, 30, 2, 0});
  results[0].measurement->ran = "recursive_doubling";
  results[5] = {results[5].resolved, std::nullopt, "no luck"};
  CHECK_THAT(without_ranges(report_of(results, Format::table).output), Catch::EndsWith(R"(
bytes   ring  recursive_doubling  rabenseifner  fastest
    8  1.00a               1.00*         2.00   recursive_doubling
   4K  20.0*               30.0       failed b  ring

a  ran recursive_doubling
b  failed: no luck
Range: should hold 4 measurements in 5; only this machine's topology is known
)"));
}
