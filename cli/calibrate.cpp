// `shmsim calibrate`
#include <filesystem>
#include <set>

#include "command.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/calibrate/from_results.hpp"
#include "shmsim/tools/calibrate/host_calibration.hpp"
#include "shmsim/tools/tune/derivation.hpp"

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
  options.several_machines = invocation.options.contains("into");
  if (invocation.options.contains("overheads")) options.overheads = OverheadStore::profiles;
  invocation.read_each("start", [&](const std::string& list) {
    for (const std::string_view name : split(list, ','))
      options.start.push_back(load_machine(name));
  });
  invocation.read_each("slopes",
                       [&](const std::string& file) { options.slopes = read_slopes(file); });
  invocation.read_each("try", [&](const std::string& text) {
    const auto [key, value] = parse_setting(text);
    options.trials.push_back({key, parse_number(value)});
  });
  options.cross_validate = invocation.is_on("cross-validate", options.cross_validate);
  if (!options.cross_validate) invocation.refuse({"try", "errors"}, "needs --cross-validate on");
  return options;
}

Report machine_report(const Invocation& invocation, Calibration calibration) {
  invocation.read_each("name", [&](const std::string& name) { calibration.machine.rename(name); });
  const std::vector<std::string>& unused = calibration.machine.notes();
  calibration.notes.insert(calibration.notes.begin(), unused.begin(), unused.end());
  return {format_machine_file(calibration.machine), calibration.notes, calibration.failures,
          calibration.summary};
}

Report probe_host(const Invocation& invocation) {
  constexpr std::string_view reason = "needs --from; without it, this host is probed";
  for (const Option& option : calibrate_command().own_options) {
    if (option.name == "name" || option.name == "mpi" || option.name == "launcher") continue;
    invocation.refuse({option.name}, reason);
  }
  const Scenario& options = invocation.scenario;
  for (const std::string_view key : key_names()) {
    if (!options.given(key) || options.items(key) == std::vector<std::string>{"host"}) continue;
    throw InputError("--{} {}", key, reason);
  }
  if (invocation.options.contains("mpi")) invocation.refuse({"plugin"}, "does not go with --mpi");
  const auto mpi = invocation.real_mpi();
  Calibration calibration =
      calibrate_host(invocation.registry, options.controls(), invocation.on_progress, mpi.get());
  calibration.machine.set_tables(
      derive_tables(calibration.machine, options.controls().workers, invocation.on_progress));
  return machine_report(invocation, std::move(calibration));
}

/// The files that a fit writes besides its output. Each is empty unless its option was given.
struct FitFiles {
  /// Throws InputError if one cannot be written, so that this is found before any work.
  explicit FitFiles(const Invocation& invocation)
      : overheads(invocation.file_to_write("overheads")),
        errors(invocation.file_to_write("errors")),
        residuals(invocation.file_to_write("residuals")) {
    // The slopes are an input too, which `file_to_write` would refuse.
    invocation.read_each("slopes", [&](const std::string& file) { check_writable(slopes = file); });
    invocation.read_each("into", [&](const std::string& name) {
      invocation.refuse({"output", "name"}, "does not go with --into");
      directory = name;
      std::error_code error;
      create_directories(directory, error);
      if (error) throw InputError("cannot create the directory {}: {}", name, error.message());
      check_writable(directory / "machine.toml");
    });
    std::set<std::filesystem::path> seen;
    for (const std::string& file : {invocation.output, overheads, errors, residuals, slopes}) {
      std::error_code unreachable;
      if (file.empty() ||
          seen.insert(weakly_canonical(std::filesystem::absolute(file), unreachable)).second)
        continue;
      throw InputError("{} is named for two outputs", file);
    }
  }

  void write(const FittedModel& model) const {
    if (!slopes.empty()) write_file(slopes, format_slopes(model.slopes));
    if (!overheads.empty()) write_file(overheads, format_overhead_tables(model.overheads));
    if (!errors.empty())
      write_file(errors, format_pooled_errors(pooled_errors_of(model.residuals)));
    if (!residuals.empty())
      write_file(residuals, format_grid(grid_of(model.residuals), Format::csv));
    if (directory.empty()) return;
    for (const Machine& machine : model.machines) {
      write_file(directory / file_name_of(machine), format_machine_file(machine));
    }
  }

  std::string overheads;
  std::string errors;
  std::string residuals;
  std::string slopes;
  std::filesystem::path directory;
};

Report fit_to_files(const Invocation& invocation) {
  invocation.refuse({"mpi", "launcher"}, "measures this host, and does not go with --from");
  const FitFiles files(invocation);
  const FitOptions options = fit_options(invocation);
  const FittedModel model =
      calibrate_from(import_results(invocation.values("from")), invocation.scenario, options,
                     invocation.registry, invocation.on_progress);
  files.write(model);
  if (options.several_machines) return {{}, model.notes, model.failures, model.summary};
  return machine_report(invocation,
                        {model.machines.front(), model.summary, model.notes, model.failures});
}

Report calibrate(const Invocation& invocation) {
  return invocation.values("from").empty() ? probe_host(invocation) : fit_to_files(invocation);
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
          {{"mpi", "MPICC",
            "Also fit the overheads of the real library that has this compiler wrapper"},
           launcher_option,
           {"from", "FILE...",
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
           {"name", "NAME", "Of the machine, in the file"},
           {"into", "DIRECTORY",
            "Fit all machines of the rows together, and write a file for each here"},
           {"start", "MACHINE...", "Start from the values of these earlier fits"},
           {"slopes", "FILE", "Reuse the slopes in this file, and add the new ones to it"},
           {"residuals", "FILE", "Write the predicted and the measured time of each row, as CSV"},
           {"cross-validate",
            "SWITCH",
            "Estimate the errors on series, libraries and machines that are left out (default off)",
            {"on", "off"}},
           {"try", "NAME=VALUE...",
            "Show how those errors change if a parameter is pinned at this value"},
           {"overheads", "FILE",
            "Write the overheads here for the built-in profiles, not into the machines"},
           {"errors", "FILE", "Write the pooled errors here, from which the built-in ranges come"}},
      .product = Product::machine_file,
      .description =
          "Without --from, this host is probed. With it, --machine is the base of the fit, and the "
          "other options select rows or supply what the files lack. The result is a machine file.",
      .examples =
          {"-o here.toml", "--mpi mpicc -o here.toml",
           "--machine node.xml --library openmpi-5.0 --ranks 32 --from osu_*.out -o node.toml",
           "--machine epyc-7h12 --from results.csv --hold-back ranks=30,94 -o mine.toml",
           "--machine a.xml,b.xml --from results.csv --cross-validate on --into fitted"},
      .perform = calibrate};
}

}  // namespace shmsim::cli
