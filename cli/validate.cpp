// `shmsim validate`
#include "command.hpp"
#include "shmsim/scenarios/validation/score_report.hpp"

namespace shmsim {
namespace {

Report validate(const Invocation& invocation) {
  ErrorLimits limits;
  invocation.read_each("max-error", [&](const auto& text) { limits = parse_error_limits(text); });
  const Scenario& options = invocation.scenario;
  const Observations observations =
      observations_of(read_records(invocation.values("against")), options, invocation.registry);
  Resolver resolver(invocation.registry, Backend::simulated);
  Report report =
      report_of(compare(observations.rows, resolver, options.controls(), invocation.on_progress),
                options.controls().format, limits);
  report.notes.insert(report.notes.end(), observations.notes.begin(), observations.notes.end());
  return report;
}

}  // namespace

Command validate_command() {
  return {
      "validate",
      "How far off are the predictions?",
      scenario_argument,
      std::string(scenario_help),
      key_names(),
      "",
      validate,
      {{"against", "FILE...", "Score these results: CSV, or the output of OSU or IMB"},
       {"max-error", "PCT",
        "Fail if an operation's median error is higher; 6/20 also limits the 90th percentile"}}};
}

}  // namespace shmsim
