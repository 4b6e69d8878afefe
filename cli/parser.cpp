#include "parser.hpp"

#include <functional>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "manual.hpp"
#include "shmsim/scenarios/cases/foreign_options.hpp"

namespace shmsim::cli {
namespace {

std::string long_name(const Option& option) {
  return fmt::format("--{}", option.name);
}

void add_option(CLI::App& parser, const Option& option) {
  const std::string names = (option.name == "output" ? "-o," : "") + long_name(option);
  if (option.value_name.empty()) return void(parser.add_flag(names)->description(option.help));
  const std::string_view value_name = option.value_name.substr(0, option.value_name.find("..."));
  CLI::Option* added = parser.add_option(names)
                           ->description(option.help)
                           ->type_name(std::string(value_name))
                           ->default_str(std::string(option.default_value));
  if (value_name != option.value_name) added->expected(1, -1)->allow_extra_args();
  added->take_all();  // `command_line_of` rejects a second value, with a clearer message.
}

void describe(CLI::App& parser, const Command& command) {
  std::string footer = fmt::format("{}\n\nExamples:", command.description);
  for (const std::string& example : examples_of(command)) footer += "\n  " + example;
  parser.footer(footer);
  if (const Argument& argument = command.argument; argument.kind != Argument::Kind::none) {
    CLI::Option* added = parser.add_option(std::string(argument.name))->description(argument.help);
    added->type_name("");
    if (argument.kind == Argument::Kind::command_line)
      added->expected(1, -1)->allow_extra_args()->take_all();
  }
  for (const Option& option : command.options()) add_option(parser, option);
}

void add_commands(CLI::App& program, std::span<const char* const> typed) {
  program.allow_extras()->require_subcommand(0, 1);
  for (const Option& option : program_options) add_option(program, option);
  for (const Command& command : commands()) {
    CLI::App& parser =
        *program.add_subcommand(std::string(command.name), std::string(command.summary));
    // Add options only for the command that was typed. Adding them for all commands would take a
    // tenth of the time of a short simulation.
    if (std::ranges::count(typed, command.name) > 0) describe(parser, command);
  }
  program.footer(fmt::format(R"(Examples:
  shmsim simulate --machine xeon-6126 --op allreduce --algorithm all --ranks 16
  shmsim run --op pingpong
  shmsim explain --machine xeon-6126 --library openmpi-4.1 --ranks 16 --bytes 8
  shmsim list machines
  shmsim simulate --help

Exit status: {}.)",
                             exit_statuses));
}

/// Rejects unknown words with a suggestion, which CLI11's own error would lack.
void refuse_extras(const CLI::App& parser) {
  std::vector<std::string> extras = parser.remaining();
  std::erase(extras, "--");
  if (extras.empty()) return;
  const std::string& extra = extras.front();
  if (extra.starts_with('-')) {
    std::vector<std::string> names;
    for (const CLI::Option* option : parser.get_options(std::mem_fn(&CLI::Option::nonpositional))) {
      names.push_back(option->get_name());
    }
    refuse_foreign_option(extra);
    refuse_unknown("option", extra, choices_from(names));
  }
  if (parser.get_parent() == nullptr) {
    refuse_unknown("command", extra, names_of(commands(), &Command::name));
  }
  throw InputError("unexpected '{}'; a list takes commas and no spaces", extra);
}

CommandLine command_line_of(const Command& command, const CLI::App& parser) {
  refuse_extras(parser);
  CommandLine line{.command = &command};
  if (command.argument.kind != Argument::Kind::none) {
    line.arguments = parser.get_option(std::string(command.argument.name))->results();
  }
  for (const Option& option : command.options()) {
    const CLI::Option& typed = *parser.get_option(long_name(option));
    if (typed.empty()) continue;
    line.options[option.name] = typed.results();
    if (typed.count() > 1 && !option.is_repeatable && !option.value_name.ends_with("...")) {
      throw InputError("{} is given more than once", long_name(option));
    }
  }
  return line;
}

}  // namespace

CommandLine parse_command_line(int argc, const char* const* argv) {
  if (argc > 1 && argv[1] == std::string_view("help")) {
    const std::array asking{argv[0], argc > 2 ? argv[2] : "--help", "--help"};
    if (asking[1] != std::string_view("help"))
      return parse_command_line(asking.size(), asking.data());
  }
  CLI::App program(fmt::format("{}.", program_summary), "shmsim");
  add_commands(program, std::span(argv, argc));
  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {.text = program.help()};
  } catch (const CLI::ParseError& error) {
    throw InputError("{}", error.what());
  }
  refuse_extras(program);
  if (program.count("--version") > 0) return {.text = "shmsim " SHMSIM_VERSION "\n"};
  if (program.count("--manual") > 0) return {.text = manual_page()};
  for (const Command& command : commands()) {
    const CLI::App& parser = *program.get_subcommand(std::string(command.name));
    if (parser.parsed()) return command_line_of(command, parser);
  }
  throw InputError("which command?\n\n{}", trim(program.help()));
}

}  // namespace shmsim::cli
