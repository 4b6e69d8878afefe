// The command line: options in, text out.
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "command.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/listings.hpp"
#include "shmsim/scenarios/plugins/loader.hpp"
#include "shmsim/scenarios/progress.hpp"
#include "shmsim/scenarios/report.hpp"

namespace shmsim {
namespace {

enum ExitStatus : std::uint8_t { success = 0, run_failed = 1, bad_input = 2 };

/// What was typed after the command.
struct Typing {
  std::string argument;
  std::vector<std::string> words;
  std::vector<std::pair<std::string_view, CLI::Option*>> options;
  std::vector<std::pair<std::string_view, CLI::Option*>> own_options;
  std::string output;
  std::vector<std::string> plugins;
};

template <Backend backend>
Report measure_cases(const Invocation& invocation) {
  return measure_scenario(invocation.scenario, invocation.registry, backend,
                          invocation.on_progress);
}

Report list(const Invocation& invocation) {
  const std::string& what = invocation.argument;
  if (what.empty()) throw InputError("list what? Choices: {}", fmt::join(listing_names(), ", "));
  const Scenario& scenario = invocation.scenario;
  return {format_grid(listing(what, scenario, invocation.registry), scenario.controls().format)};
}

Report doctor(const Invocation& invocation) {
  const Scenario& scenario = invocation.scenario;
  return {format_grid(diagnose_host(scenario, invocation.registry), scenario.controls().format)};
}

std::vector<Command> commands() {
  return {
      {"simulate",
       "How long will it take on that machine?",
       scenario_argument,
       std::string(scenario_help),
       key_names(),
       R"(An option takes a list with commas, and lists multiply.

Examples:
  shmsim simulate --machine xeon-6126 --op allreduce --algorithm all --ranks 16
  shmsim simulate --machine epyc-7h12 --op pingpong --placement cores:0+1,cores:0+64
  shmsim simulate --machine epyc-7h12 --op bcast --ranks 2..128 --bytes 64K --format csv
  shmsim simulate --machine synthetic:"pack:2 l3:1 core:8 pu:1" --ranks 16 --set cma=on,off)",
       measure_cases<Backend::simulated>,
       {report_option}},
      {"run",
       "How long does it take here, for real?",
       scenario_argument,
       std::string(scenario_help),
       key_names(),
       R"(Cases run on this host, one at a time, and their results are checked.

Examples:
  shmsim run --op pingpong --bytes 8..1M
  shmsim run --op allreduce --algorithm all --ranks 2 --bytes 8,4K,1M
  shmsim run --op bcast --set cma=on,off --format json -o bcast.json)",
       measure_cases<Backend::native>,
       {report_option}},
      explain_command(),
      calibrate_command(),
      validate_command(),
      check_command(),
      place_command(),
      tune_command(),
      record_command(),
      replay_command(),
      {"list",
       "What is on offer?",
       "WHAT",
       fmt::to_string(fmt::join(listing_names(), ", ")),
       {"machine", "library", "set", "op", "format"},
       R"(Examples:
  shmsim list machines
  shmsim list algorithms --op allreduce
  shmsim list settings --library shmsim
  shmsim list parameters --machine epyc-7h12)",
       list},
      {"doctor",
       "What does this host allow?",
       "",
       "",
       {"library", "set", "ranks", "format"},
       R"(Examples:
  shmsim doctor
  shmsim doctor --ranks 16 --set cells=64)",
       doctor},
  };
}

CLI::Option* add_key(CLI::App& parser, const Key& key) {
  const std::string name = fmt::format("--{}", key.name);
  if (key.value_name.empty()) return parser.add_flag(name)->description(key.help);
  return parser.add_option(name)
      ->description(key.help)
      ->type_name(std::string(key.value_name))
      ->default_str(std::string(key.preset))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

CLI::Option* add_own_option(CLI::App& parser, const OwnOption& own) {
  CLI::Option* option = parser.add_option(fmt::format("--{}", own.name))->description(own.help);
  const std::string_view value_name = own.value_name.substr(0, own.value_name.find("..."));
  if (value_name != own.value_name) option->expected(1, -1)->allow_extra_args()->take_all();
  return option->type_name(std::string(value_name));
}

void add_command(CLI::App& program, const Command& command, Typing& typing) {
  CLI::App& parser =
      *program.add_subcommand(std::string(command.name), std::string(command.summary));
  parser.footer(std::string(command.examples));
  if (command.argument == command_argument) {
    parser.add_option(std::string(command.argument), typing.words, command.argument_help)
        ->type_name("");
  } else if (!command.argument.empty()) {
    parser.add_option(std::string(command.argument), typing.argument, command.argument_help)
        ->type_name("");
  }
  for (const OwnOption& own : command.own_options) {
    typing.own_options.emplace_back(own.name, add_own_option(parser, own));
  }
  for (const std::string_view key : command.keys) {
    CLI::Option* option = add_key(parser, find_key(key));
    if (std::ranges::count(command.own_presets, key) > 0) option->default_str("");
    typing.options.emplace_back(key, option);
  }
  parser
      .add_option("--plugin", typing.plugins,
                  "Compile this C++ file, and add its algorithms; repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
  parser.add_option("-o,--output", typing.output, std::string(command.output_help))
      ->type_name(command.argument == command_argument ? "DIR" : "FILE");
}

/// CLI11 would refuse these itself, but without a suggestion.
void refuse_extras(const CLI::App& parser, std::string_view what,
                   const std::vector<std::string>& choices) {
  std::vector<std::string> extras = parser.remaining();
  std::erase(extras, "--");
  if (extras.empty()) return;
  if (what == "option" && !extras.front().starts_with('-')) {
    throw InputError("unexpected '{}'; a list takes commas and no spaces", extras.front());
  }
  refuse_unknown(what, extras.front(), {choices.begin(), choices.end()});
}

void say(std::string_view message) {
  std::fputs(fmt::format("shmsim: {}\n", message).c_str(), stderr);
}

void print(const std::string& results) {
  if (std::fputs(results.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
    throw RunError("cannot write the results: {}", std::strerror(errno));
  }
}

Report perform_with_progress(const Command& command, Invocation invocation) {
  ProgressBar bar;
  invocation.on_progress = std::bind_front(&ProgressBar::show, &bar);
  return command.perform(invocation);
}

ExitStatus perform(const Command& command, const CLI::App& parser, const Typing& typing) {
  std::vector<std::string> option_names;
  for (const CLI::Option* option : parser.get_options(std::mem_fn(&CLI::Option::nonpositional))) {
    option_names.push_back(option->get_name());
  }
  refuse_extras(parser, "option", option_names);

  Scenario scenario;
  const bool takes_scenario =
      command.argument == scenario_argument ||
      (command.argument == workload_argument && !is_recording(typing.argument));
  if (takes_scenario && parser.count(std::string(command.argument)) > 0) {
    scenario.read_file(typing.argument);
  }
  for (const auto& [key, option] : typing.options) {
    if (!option->empty()) scenario.set_option(key, option->results());
  }
  const bool to_file = !typing.output.empty() && command.argument != command_argument;
  if (to_file) blaming("--output", [&] { check_writable(typing.output); });

  Registry registry = built_in_registry();
  Invocation invocation{typing.argument, std::move(scenario), registry};
  invocation.output = typing.output;
  invocation.words = typing.words;
  invocation.plugins = typing.plugins;
  for (const auto& [name, option] : typing.own_options) {
    if (!option->empty()) invocation.own_options[name] = option->results();
  }
  const std::string page_file = invocation.file_to_write("report");
  for (const std::string& source : typing.plugins) {
    std::ranges::copy(blaming("--plugin", [&] { return load_plugin(source, registry); }),
                      std::back_inserter(invocation.plugged_in));
  }

  const Report report = perform_with_progress(command, std::move(invocation));
  for (const std::string& note : report.notes) say("note: " + note);
  if (to_file) write_file(typing.output, report.product.value_or(report.output));
  if (!to_file || report.product) print(report.output);
  std::fputs(report.summary.c_str(), stderr);
  for (const std::string& failure : report.failures) say(failure);
  if (!typing.plugins.empty()) std::ranges::for_each(advice_on_crashes(report.failures), say);
  if (!page_file.empty() && report.page) write_file(page_file, format_page(report, command.name));
  return report.failures.empty() ? success : run_failed;
}

ExitStatus parse_and_perform(int argc, const char* const* argv) {
  CLI::App program("Simulates MPI inside a node, or runs the same code for real.", "shmsim");
  program.set_version_flag("--version", "shmsim " SHMSIM_VERSION);
  program.allow_extras()->require_subcommand(0, 1);
  program.footer(R"(Examples:
  shmsim simulate --machine xeon-6126 --op allreduce --algorithm all --ranks 16
  shmsim run --op pingpong
  shmsim explain --machine xeon-6126 --library openmpi-4.1 --ranks 16 --bytes 8
  shmsim list machines
  shmsim simulate --help

Exit status: 0 success; 1 a run or a check failed; 2 bad usage or bad input.)");

  const std::vector<Command> table = commands();
  std::map<std::string_view, Typing> typings;
  std::vector<std::string> names;
  for (const Command& command : table) {
    add_command(program, command, typings[command.name]);
    names.emplace_back(command.name);
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? success : bad_input;
  }

  refuse_extras(program, "command", names);
  for (const Command& command : table) {
    const CLI::App& parser = *program.get_subcommand(std::string(command.name));
    if (parser.parsed()) return perform(command, parser, typings[command.name]);
  }
  std::fputs(program.help().c_str(), stderr);
  return bad_input;
}

}  // namespace
}  // namespace shmsim

int main(int argc, char** argv) {
  using namespace shmsim;
  try {
    return parse_and_perform(argc, argv);
  } catch (const InputError& error) {
    say(error.what());
    return bad_input;
  } catch (const std::exception& error) {
    say(error.what());
    return run_failed;
  }
}
