#include "perform.hpp"

#include <algorithm>
#include <cstdio>
#include <functional>

#include <unistd.h>

#include "shmsim/base/files.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/base/progress.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/tools/plugins/loader.hpp"
#include "shmsim/tools/report/html.hpp"

namespace shmsim::cli {
namespace {

using Kind = Argument::Kind;

/// The files that a report goes to. Each may be empty.
struct Destinations {
  std::string output;
  std::string page;
};

void refuse_other_kind_of_file(const std::filesystem::path& file) {
  static const std::map<std::string, std::string_view> remedies{
      {".cpp", "a plugin goes after --plugin"},
      {".xml", "a topology goes after --machine, and a platform after --network"},
      {".csv", "results go after --against or --from, and a matrix after --matrix"},
      {".otf2", "a recording is named by its directory"}};
  const auto remedy = remedies.find(lower_case(file.extension().string()));
  if (remedy == remedies.end()) return;
  throw InputError("{} is not a scenario; {}", file.string(), remedy->second);
}

/// An output file that ends in `.csv` or `.json` sets the default format.
void take_format_from_output(const CommandLine& line, Scenario& scenario) {
  const Command& command = *line.command;
  const auto output = line.options.find("output");
  if (output == line.options.end() || command.product != Product::results) return;
  const std::string extension =
      lower_case(std::filesystem::path(output->second.front()).extension().string());
  if (extension == ".csv" || extension == ".json")
    scenario.set_option("format", {extension.substr(1)});
}

Scenario scenario_of(const CommandLine& line) {
  const Command& command = *line.command;
  Scenario scenario;
  take_format_from_output(line, scenario);
  for (const std::string& file : line.arguments) {
    const Kind kind = command.argument.kind;
    if (kind == Kind::scenario || (kind == Kind::workload && !is_recording(file))) {
      refuse_other_kind_of_file(file);
      scenario.read_file(file);
    }
  }
  for (const std::string_view key : command.keys) {
    if (line.options.contains(key)) scenario.set_option(key, line.options.at(key));
  }
  return scenario;
}

Invocation invocation_of(const CommandLine& line, const Registry& registry) {
  Invocation invocation{.argument = line.arguments.empty() ? "" : line.arguments.front(),
                        .words = line.arguments,
                        .options = line.options,
                        .scenario = scenario_of(line),
                        .registry = registry};
  invocation.read_each("output", [&](const std::string& name) { invocation.output = name; });
  return invocation;
}

/// Throws InputError if a destination cannot be written, so that this is found before any work.
Destinations destinations_of(const Command& command, const Invocation& invocation) {
  const bool is_file = command.argument.kind != Kind::command_line;
  Destinations destinations{is_file ? invocation.file_to_write("output", command.product) : "",
                            invocation.file_to_write("report")};
  if (!destinations.page.empty()) require_html();
  return destinations;
}

void load_plugins(Invocation& invocation, Registry& registry) {
  invocation.read_each("plugin", [&](const std::string& source) {
    const Plugin plugin = load_plugin(source, registry);
    std::ranges::copy(plugin.algorithms, std::back_inserter(invocation.plugged_in));
    invocation.plugin_digests += plugin.digest;
  });
}

Report perform_with_progress(const Command& command, Invocation invocation) {
  ProgressBar bar;
  invocation.on_progress = std::bind_front(&ProgressBar::show, &bar);
  // Reading and replaying a recording can take minutes, and reports no cases.
  if (is_recording(invocation.argument)) bar.show(0, 0);
  return command.perform(invocation);
}

/// Writes the files first, since printing to a closed pipe would end the program.
void deliver(const Report& report, std::string_view command, const Destinations& to) {
  if (!to.output.empty()) write_file(to.output, report.product.value_or(report.output));
  if (!to.page.empty() && report.page) write_file(to.page, format_html(report, command));
  for (const std::string& note : report.notes) say("note: " + note);
  if (to.output.empty() || report.product) print(report.output);
  std::error_code gone_already;
  std::filesystem::remove(report.obsolete_file, gone_already);
  std::fputs(report.summary.c_str(), stderr);
  std::ranges::for_each(report.failures, say);
}

}  // namespace

bool perform(const CommandLine& line) {
  const Command& command = *line.command;
  Registry registry = built_in_registry();
  Invocation invocation = invocation_of(line, registry);
  const Destinations destinations = destinations_of(command, invocation);
  load_plugins(invocation, registry);

  const Report report = perform_with_progress(command, std::move(invocation));
  deliver(report, command.name, destinations);
  if (line.options.contains("plugin")) {
    std::ranges::for_each(advice_on_crashes(report.failures), say);
  }
  return report.failures.empty();
}

void print(std::string_view results) {
  std::fflush(stdout);  // Flush anything that a plugin has printed.
  if (!write_all(STDOUT_FILENO, results)) fail("write the results");
}

}  // namespace shmsim::cli
