// `shmsim calibrate`
#include "command.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/calibrate/from_results.hpp"
#include "shmsim/tools/calibrate/host_calibration.hpp"

namespace shmsim::cli {
namespace {

constexpr int max_rounds = 1000;

FitOptions fit_options(const Invocation& invocation) {
  FitOptions options{.hold_back = invocation.values("hold-back")};
  const auto read_names = [&](std::string_view option, std::vector<std::string>& names) {
    invocation.read_each(option, [&](const auto& list) {
      for (const std::string_view name : split(list, ',')) names.emplace_back(name);
    });
  };
  options.sample = invocation.count("sample", options.sample, max_cases);
  invocation.read_each("rounds", [&](const auto& text) {
    options.rounds = static_cast<int>(parse_integer(text, 0, max_rounds));
  });
  read_names("fit", options.fit);
  read_names("pin", options.pin);
  options.advise = invocation.is_on("advise", options.advise);
  return options;
}

Calibration probe_host(const Invocation& invocation) {
  constexpr std::string_view reason = "needs --from; without it, this host is probed";
  invocation.refuse({"hold-back", "fit", "pin", "sample", "rounds", "advise"}, reason);
  const Scenario& options = invocation.scenario;
  for (const std::string_view key : key_names()) {
    if (!options.given(key) || options.items(key) == std::vector<std::string>{"host"}) continue;
    throw InputError("--{} {}", key, reason);
  }
  return calibrate_host(invocation.registry, options.controls(), invocation.on_progress);
}

Calibration fit_to_files(const Invocation& invocation) {
  const FitOptions options = fit_options(invocation);
  return calibrate_from(import_results(invocation.values("from")), invocation.scenario, options,
                        invocation.registry, invocation.on_progress);
}

Report calibrate(const Invocation& invocation) {
  Calibration calibration =
      invocation.values("from").empty() ? probe_host(invocation) : fit_to_files(invocation);
  invocation.read_each("name", [&](const std::string& name) { calibration.machine.rename(name); });
  return {format_machine_file(calibration.machine), calibration.notes, calibration.failures,
          calibration.summary};
}

}  // namespace

Command calibrate_command() {
  const FitOptions usual;
  return {
      .name = "calibrate",
      .summary =
          "What are this machine's parameters, or those of the machine these results came from?",
      .keys = keys_without({"format", "verify"}),
      .own_options =
          {{"from", "FILE...",
            "Fit to these: CSV, the output of OSU or IMB, or core-to-core matrices"},
           {"hold-back", "KEY=A,B...",
            "Score, but do not fit, the rows of such an algorithm, ranks or op"},
           {"fit", "NAME...", "Fit only these parameters and overheads; * stands for any text"},
           {"pin", "NAME...", "Keep these at the base's values"},
           {"sample", "N", fmt::format("Fit at most this many rows (default {})", usual.sample)},
           {"rounds", "N",
            fmt::format("Steps of the fit (default {}); 0 only records the errors of the base",
                        usual.rounds)},
           {"advise",
            "SWITCH",
            "Print benchmarks that would determine more parameters (default on)",
            {"on", "off"}},
           {"name", "NAME", "Of the machine, in the file"}},
      .product = Product::machine_file,
      .description =
          "Without --from, this host is probed. With it, --machine is the base of the fit, and the "
          "other options select rows or supply what the files lack. The result is a machine file.",
      .examples =
          {"-o here.toml",
           "--machine node.xml --library openmpi-5.0 --ranks 32 --from osu_*.out -o node.toml",
           "--machine epyc-7h12 --from results.csv --hold-back ranks=30,94 -o mine.toml",
           "--machine here.toml --library mpich-4 --from osu.out --fit '*_cycles' -o here.toml"},
      .perform = calibrate};
}

}  // namespace shmsim::cli
