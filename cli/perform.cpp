#include "perform.hpp"

#include <algorithm>
#include <cstdio>
#include <functional>
#include <set>

#include <unistd.h>

#include "misplaced_files.hpp"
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

void read_scenario(const CommandLine& line, Scenario& scenario) {
  const Command& command = *line.command;
  take_format_from_output(line, scenario);
  for (const std::string& file : line.arguments) {
    const Kind kind = command.argument.kind;
    if (kind == Kind::scenario || (kind == Kind::workload && !is_recording(file))) {
      scenario.read_file(file);
    }
  }
  for (const std::string_view key : command.keys) {
    if (line.options.contains(key)) scenario.set_option(key, line.options.at(key));
  }
}

Invocation invocation_of(const CommandLine& line, const Scenario& scenario,
                         const Registry& registry) {
  Invocation invocation{.argument = line.arguments.empty() ? "" : line.arguments.front(),
                        .words = line.arguments,
                        .options = line.options,
                        .scenario = scenario,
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
    invocation.plugged_in.append(plugin.additions);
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
  std::set<std::string_view> said;
  for (const std::string& note : report.notes) {
    if (said.insert(note).second) say("note: " + note);
  }
  if (to.output.empty() || report.product) print(report.output);
  std::error_code gone_already;
  std::filesystem::remove(report.obsolete_file, gone_already);
  std::fputs(report.summary.c_str(), stderr);
  std::ranges::for_each(report.failures, say);
}

bool perform_scenario(const CommandLine& line, const Scenario& scenario) {
  const Command& command = *line.command;
  Registry registry = built_in_registry();
  Invocation invocation = invocation_of(line, scenario, registry);
  const Destinations destinations = destinations_of(command, invocation);
  load_plugins(invocation, registry);

  const Report report = perform_with_progress(command, std::move(invocation));
  deliver(report, command.name, destinations);
  if (line.options.contains("plugin")) {
    std::ranges::for_each(advice_on_crashes(report.failures), say);
  }
  return report.failures.empty();
}

}  // namespace

bool perform(const CommandLine& line) {
  Scenario scenario;
  try {
    read_scenario(line, scenario);
    return perform_scenario(line, scenario);
  } catch (const InputError& error) {
    const std::string advice = advice_on_misplaced_file(line, scenario, error.what());
    if (advice.empty()) throw;
    throw InputError("{}\n{}", error.what(), advice);
  }
}

void print(std::string_view results) {
  std::fflush(stdout);  // Flush anything that a plugin has printed.
  if (!write_all(STDOUT_FILENO, results)) fail("write the results");
}

}  // namespace shmsim::cli
