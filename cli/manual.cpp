#include "manual.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

namespace shmsim::cli {
namespace {

constexpr std::string_view frame = R"(.TH SHMSIM 1 "" "shmsim {version}" "User Commands"
.nh
.ad l
.SH NAME
shmsim \- {summary}
.SH SYNOPSIS
{synopses}.SH DESCRIPTION
.B shmsim
predicts what MPI costs on a given machine, down to cache lines, NUMA homes and contended links.
Its queues, protocols and collectives are written once, and either simulated or run for real.
Results go to standard output; notes and progress go to standard error.
Each command takes
.BR \-\-help .
{program_options}.SH COMMANDS
{commands}.SH KEYS
These are both options and the keys of a scenario file.
Those that describe a case take lists with commas, and lists multiply.
{keys}.SH EXIT STATUS
{statuses}.
.SH ENVIRONMENT
.TP
.B CXX
The compiler of plugins, in place of the one that built shmsim.
.TP
.B XDG_CACHE_HOME
Holds compiled plugins; by default ~/.cache.
.TP
.B XDG_STATE_HOME
Holds the journal of a sweep that has no output file; by default ~/.local/state.
.SH FILES
Under the prefix of the installation, share/shmsim/examples holds scenarios, and
share/doc/shmsim the full manual.
.SH SEE ALSO
.BR lstopo (1),
.BR mpirun (1)
)";

/// Escapes text so that roff prints it literally, even at the start of a line.
std::string literal(std::string_view text) {
  std::string escaped(text);
  for (const auto& [from, to] :
       {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}}) {
    boost::replace_all(escaped, from, to);
  }
  return escaped.starts_with('.') ? "\\&" + escaped : escaped;
}

std::string entry(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", term, literal(text));
}

std::string entry(const Option& option) {
  return entry(fmt::format(R"(\fB{}\-\-{}\fR \fI{}\fR)", option.name == "output" ? "\\-o, " : "",
                           literal(option.name), literal(option.value_name)),
               option.default_value.empty()
                   ? option.help
                   : fmt::format("{} (default {})", option.help, option.default_value));
}

std::string synopsis(const Command& command) {
  const Argument& argument = command.argument;
  const bool is_optional =
      argument.kind == Argument::Kind::scenario || argument.kind == Argument::Kind::workload;
  return fmt::format("\\fBshmsim {}\\fR [\\fIOPTIONS\\fR] {}\\fI{}\\fR{}\n.br\n", command.name,
                     is_optional ? "[" : "", argument.name, is_optional ? "]" : "");
}

std::string section(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}\n{}\n", command.name, literal(command.summary),
                                 literal(command.description));
  if (const Argument& argument = command.argument; argument.kind != Argument::Kind::none) {
    text += entry(fmt::format("\\fI{}\\fR", argument.name), argument.help);
  }
  for (const Option& option : command.options()) {
    if (std::ranges::count(command.keys, option.name) == 0) text += entry(option);
  }
  if (command.keys == key_names()) {
    text += entry("\\fIKEYS\\fR", "All");
  } else if (!command.keys.empty()) {
    text += entry("\\fIKEYS\\fR", fmt::format("--{}", fmt::join(command.keys, " --")));
  }
  text += ".PP\n.EX\n";
  for (const std::string& example : examples_of(command)) text += literal(example) + '\n';
  return text + ".EE\n";
}

template <class Items, class Write>
std::string each(const Items& items, Write write) {
  std::string text;
  for (const auto& item : items) text += write(item);
  return text;
}

}  // namespace

std::string manual_page() {
  return fmt::format(
      fmt::runtime(frame), fmt::arg("version", SHMSIM_VERSION),
      fmt::arg("summary", program_summary), fmt::arg("synopses", each(commands(), synopsis)),
      fmt::arg("program_options",
               each(program_options, [](const Option& one) { return entry(one); })),
      fmt::arg("commands", each(commands(), section)),
      fmt::arg("keys", each(keys(), [](const Key& key) { return entry(option_for(key)); })),
      fmt::arg("statuses", exit_statuses));
}

std::vector<std::string> examples_of(const Command& command) {
  std::vector<std::string> lines;
  lines.reserve(command.examples.size());
  for (const std::string_view example : command.examples) {
    lines.emplace_back(trim(fmt::format("shmsim {} {}", command.name, example)));
  }
  return lines;
}

}  // namespace shmsim::cli
