// `shmsim validate`
#include "command.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/measurements/score_report.hpp"
#include "shmsim/tools/validate/on_host.hpp"

namespace shmsim::cli {
namespace {

constexpr int usual_runs = 5;
constexpr int max_runs = 1000;

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

Report against_files(const Invocation& invocation, const ErrorLimits& limits) {
  invocation.refuse({"runs", "save", "mpi", "launcher"}, "is for native runs, not for --against");
  if (!invocation.argument.empty()) {
    throw InputError("--against takes its cases from the results, not from {}",
                     invocation.argument);
  }
  ImportedResults imported = import_results(invocation.values("against"));
  if (!imported.matrices.empty()) {
    throw InputError("{} is a core-to-core matrix, which has no cases; `calibrate --from` takes it",
                     imported.matrices.front().source);
  }
  const Controls& controls = invocation.scenario.controls();
  const auto [rows, notes] =
      observations_of(std::move(imported), invocation.scenario, invocation.registry);
  Resolver resolver(invocation.registry, Backend::simulated);
  Report report =
      report_of(compare(rows, resolver, controls, invocation.on_progress), controls.format, limits);
  append(report.notes, resolver.notes());
  append(report.notes, notes);
  return report;
}

Report on_host(const Invocation& invocation, const ErrorLimits& limits) {
  const int runs = invocation.count("runs", usual_runs, max_runs);
  const std::string saved = invocation.file_to_write("save", Product::machine_file);
  const auto mpi = invocation.real_mpi();
  const auto [comparisons, calibration] = validate_on_host(
      invocation.scenario, runs, invocation.registry, invocation.on_progress, mpi.get());
  if (!saved.empty()) write_file(saved, format_machine_file(calibration.machine));
  Report report = report_of(comparisons, invocation.scenario.controls().format, limits);
  append(report.notes, calibration.notes);
  append(report.failures, calibration.failures);
  return report;
}

Report validate(const Invocation& invocation) {
  ErrorLimits limits;
  invocation.read_each("max-error", [&](const auto& text) { limits = parse_error_limits(text); });
  return invocation.values("against").empty() ? on_host(invocation, limits)
                                              : against_files(invocation, limits);
}

}  // namespace

Command validate_command() {
  return {
      .name = "validate",
      .summary = "How far off are the predictions?",
      .argument = scenario_argument,
      .keys = key_names(),
      .own_options =
          {{"against", "FILE...", "Score these results: CSV, or the output of OSU or IMB"},
           mpi_option,
           launcher_option,
           {"max-error", "PCT",
            "Fail if an operation's median error is higher; 6/20 also limits the 90th percentile"},
           {"runs", "N", fmt::format("Native runs of each case (default {})", usual_runs)},
           {"save", "FILE", "Write the host's machine file, with the errors that were seen"},
           report_option},
      .description =
          "Without --against, cases run on this host and are simulated on its calibration; without "
          "--op, they are a standard set. With --against, options select rows or supply what the "
          "files lack.",
      .examples = {"--save here.toml", "--mpi mpicc --machine here.toml --save here.toml",
                   "--machine here.toml --op allreduce --algorithm all --bytes 8,64K",
                   "--against results.csv --machine epyc-7h12 --op bcast --max-error 10",
                   "--against osu_bcast.out --machine node.toml --library mpich-4 --ranks 32"},
      .perform = validate};
}

}  // namespace shmsim::cli
