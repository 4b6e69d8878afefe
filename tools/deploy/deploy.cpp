#include "shmsim/tools/deploy/deploy.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/native/deployed_plugin.hpp"
#include "shmsim/tools/mpi/preload.hpp"
#include "shmsim/tools/plugins/cache.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

std::string deployed_name(const fs::path& source) {
  return source.stem().string() + ".shmsim.so";
}

/// Throws InputError if a file could not be written, or not be named in SHMSIM_PLUGINS.
std::vector<fs::path> files_for(const DeployOptions& options) {
  std::vector<fs::path> files;
  for (const std::string& source : options.check.plugins) {
    const fs::path file =
        fs::absolute(options.directory / deployed_name(source)).lexically_normal();
    if (std::ranges::count(files, file) > 0) {
      throw InputError("--plugin: two plugins would both become {}", file.string());
    }
    if (file.string().find(':') != std::string::npos) {
      throw InputError("SHMSIM_PLUGINS cannot name {}, whose path has a colon", file.string());
    }
    check_writable(file);
    files.push_back(file);
  }
  return files;
}

/// `variables` is text for a shell.
std::vector<Instruction> job_commands(const std::string& variables) {
  std::vector<Instruction> instructions;
  for (const Mpi mpi : {Mpi::openmpi, Mpi::mpich}) {
    if (const auto library = preload_library("collectives", mpi)) {
      instructions.push_back({std::string(name_of(mpi, mpi_names)),
                              fmt::format("mpirun env {} LD_PRELOAD={} PROGRAM", variables,
                                          shell_word(library->string()))});
    }
  }
  return instructions;
}

/// A choice's text with an argument, so that `check` does not vary its parameters.
std::string exact_text(const Choice& choice) {
  const std::vector<Arguments::Value>& values = choice.arguments.values();
  if (values.empty() || choice.text() != choice.algorithm->name) return choice.text();
  return fmt::format("{}:{}={}", choice.text(), values.front().name, values.front().text);
}

/// The checks that follow the plugins' usual one.
class FurtherChecks {
 public:
  FurtherChecks(const Scenario& scenario, const Library& library, const DeployOptions& options,
                const OnProgress& on_progress)
      : scenario_(scenario), library_(library), options_(options.check), on_progress_(on_progress) {
    // The usual check has shown that each algorithm takes some calls.
    options_.allows_unreached = true;
  }

  /// Checks the table's own values of the parameters, and its compositions, on all rank counts.
  void check_named(Collective collective, Report& report) const {
    std::set<std::string> choices;
    for (const Choice& choice : named(collective)) {
      if (choice.text() != choice.algorithm->name) choices.insert(choice.text());
    }
    check(scenario_, collective, choices, options_, report);
  }

  /// Checks the largest size, which finds buffers that are too short. Few ranks keep that quick.
  void check_largest(Collective collective, const native::Coverage& coverage,
                     Report& report) const {
    std::set<std::size_t> ranks;
    for (const int count : coverage.ranks) {
      if (count > 1 && ranks.size() < 2) ranks.insert(count);
    }
    if (ranks.empty() || collective == Collective::barrier) return;
    std::set<std::string> choices;
    for (const Choice& choice : named(collective)) choices.insert(exact_text(choice));
    for (const Algorithm* algorithm : options_.plugged_in.algorithms) {
      if (algorithm->collective != collective) continue;
      choices.insert(exact_text(library_.registry().parse(collective, algorithm->name)));
    }
    Scenario large = scenario_;
    large.set_numbers("ranks", ranks);
    large.set_numbers("bytes", {coverage.max_bytes});
    large.set_option("placement", {"core"});
    CheckOptions once = options_;
    once.schedules = 1;
    check(large, collective, choices, once, report);
  }

 private:
  std::vector<Choice> named(Collective collective) const {
    std::vector<Choice> choices = library_.named_choices(collective);
    std::erase_if(choices, [&](const Choice& choice) {
      return !runs_any_of(options_.plugged_in.algorithms, choice, library_.registry());
    });
    return choices;
  }

  void check(Scenario scenario, Collective collective, const std::set<std::string>& choices,
             const CheckOptions& options, Report& report) const {
    if (choices.empty() || !report.failures.empty()) return;
    scenario.set_option("op", {std::string(name_of(collective, collective_names))});
    scenario.set_option("algorithm", {choices.begin(), choices.end()});
    const Report checked = check_scenario(scenario, library_.registry(), options, on_progress_);
    if (checked.failures.empty()) return;
    report.output = checked.output;
    report.failures = checked.failures;
  }

  const Scenario& scenario_;
  const Library& library_;
  CheckOptions options_;
  const OnProgress& on_progress_;
};

native::Coverage coverage_of(const Scenario& scenario, const DeployOptions& options) {
  native::Coverage coverage{.max_bytes = options.max_bytes};
  for (const InputValue& count : scenario.values("ranks")) {
    if (count.number == all_ranks) throw InputError("--ranks: deploy needs numbers, not all");
    coverage.ranks.insert(static_cast<int>(count.number));
  }
  return coverage;
}

std::string how_to_load(const std::vector<fs::path>& files, const Profile& profile) {
  std::vector<std::string> paths(files.size());
  std::ranges::transform(files, paths.begin(), [](const fs::path& file) { return file.string(); });
  const std::string selection =
      profile.file.empty() ? "SHMSIM_SET='KEY=VALUE;...'"
                           : "SHMSIM_LIBRARY=" + shell_word(fs::absolute(profile.file).string());
  const std::string variables = fmt::format("{} SHMSIM_PLUGINS={}", selection,
                                            shell_word(fmt::to_string(fmt::join(paths, ":"))));
  std::string text = fmt::format("Wrote {}. To use it:\n", fmt::join(paths, " and "));
  for (const auto& [label, command] : job_commands(variables)) {
    text += fmt::format("  {}: {}\n", label, command);
  }
  if (profile.file.empty()) {
    text += "SHMSIM_SET chooses what runs, by COLLECTIVE=ALGORITHM or queue=NAME.\n";
  }
  return text;
}

}  // namespace

Report deploy_plugins(Scenario scenario, const Registry& registry, const DeployOptions& options,
                      const OnProgress& on_progress) {
  if (options.check.plugins.empty()) throw InputError("deploy what? Give --plugin FILE.cpp");
  if (scenario.items("library").size() > 1) throw InputError("--library: deploy takes one library");
  const std::vector<fs::path> files = files_for(options);
  if (!scenario.given("ranks")) {
    scenario.set_option("ranks", {fmt::format("1..{}", usual_deployed_ranks)});
  }
  const native::Coverage coverage = coverage_of(scenario, options);
  const auto library =
      Resolver(registry, Backend::simulated).library_of(scenario.cases(registry).front());

  Report report = check_scenario(scenario, registry, options.check, on_progress);
  const FurtherChecks further(scenario, *library, options, on_progress);
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    further.check_named(static_cast<Collective>(index), report);
    further.check_largest(static_cast<Collective>(index), coverage, report);
  }
  if (!report.failures.empty()) {
    report.failures.emplace_back("a check has failed, so nothing is deployed");
    return report;
  }

  for (std::size_t index = 0; index < files.size(); ++index) {
    const fs::path object = compiled_for_mpi_job(options.check.plugins[index]);
    write_file(files[index], native::deployed_contents(object, coverage));
  }
  report.summary = how_to_load(files, library->profile());
  return report;
}

std::vector<Instruction> deployment_commands(std::string_view table,
                                             const std::vector<std::string>& plugins,
                                             const std::set<int>& ranks, std::size_t max_bytes) {
  const std::string library = fmt::format("SHMSIM_LIBRARY={}", table);
  if (plugins.empty()) return job_commands(library);

  std::string deploy = fmt::format("shmsim deploy --library {}", table);
  std::vector<std::string> files;
  for (const std::string& plugin : plugins) {
    deploy += " --plugin " + shell_word(plugin);
    files.push_back("\"$PWD\"/" + shell_word(deployed_name(plugin)));
  }
  const auto more = ranks.upper_bound(usual_deployed_ranks);
  if (const auto end = ranks.upper_bound(most_checked_ranks); more != end) {
    deploy += fmt::format(" --ranks 1..{},{}", usual_deployed_ranks, fmt::join(more, end, ","));
  }
  if (max_bytes > usual_deployed_bytes) deploy += " --max-bytes " + format_size(max_bytes);

  std::vector<Instruction> instructions =
      job_commands(fmt::format("{} SHMSIM_PLUGINS={}", library, fmt::join(files, ":")));
  instructions.insert(instructions.begin(), {"once, for real MPI jobs", deploy});
  return instructions;
}

}  // namespace shmsim
