#include "file_kinds.hpp"

#include <algorithm>
#include <fstream>
#include <vector>

#include <fmt/ranges.h>
#include <regex.h>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/trace/recording/files.hpp"

namespace shmsim::cli {
namespace {

struct FileKind {
  std::string_view noun;
  /// An extended regular expression for the file's `outline_of`.
  std::string signature;
  std::vector<std::string_view> options;  ///< Those that take it.
  std::string_view remedy;                ///< `{0}` is the file.
  std::string_view extension;             ///< It decides if no signature matches.
};

/// The first kind that matches holds, so a file that can contain another's text comes before it.
std::vector<FileKind> file_kinds() {
  const auto includes = [](const std::vector<std::string_view>& names) {
    return fmt::format("\ninclude ?= ?[[ ]*.({})", fmt::join(names, "|"));
  };
  constexpr std::string_view as_argument =
      "it goes right after the command, as in `shmsim simulate {0}`";
  constexpr std::string_view use_lstopo =
      "shmsim needs the file that `lstopo node.xml` saves on that machine, as --machine node.xml, "
      "or its counts, as --machine 'synthetic:pack:2 numa:1 l3:1 core:24 pu:1'";
  // clang-format off
  return {
    {"C++", "\n#include ?[<\"]", {"plugin"}, "a plugin goes after --plugin", ".cpp"},
    {"a sweep's journal", "shmsim journal", {"merge"}, "give it as --merge {0}"},
    {"a scenario", "\n(\\[set]|(machine|library|set|op|algorithm|nodes|ppn|placement) ?=)", {as_scenario}, as_argument},
    {"a library's profile", "\n\\[(settings]|between_nodes)|" + includes(profile_names()), {"library"}, "give it as --library {0}"},
    {"a network file", "\n(card_[a-z_]+|link_ns|link_gbps|platform) ?=", {"network"}, "give it as --network {0}"},
    {"a machine file", "\n(\\[(topology|data_sheet|measured|fitted|estimated|user)]|relative ?=)|" + includes(preset_names()),
     {"machine", "start"}, "give it as --machine {0}"},
    {"a scenario", "\n(ranks|bytes) ?=", {as_scenario}, as_argument},
    {"a topology", "<topology", {"machine", "start"}, "a topology goes after --machine", ".xml"},
    {"a SimGrid platform", "<platform", {"network"}, "give it as --network {0}", ".xml"},
    {"a rankfile", "\nrank [0-9]+ ?=", {"placement"}, "give it as --placement file:{0}"},
    {"a hostfile", "\n[^ \n]+ slots ?= ?[0-9]", {}, "give the number of hosts as --nodes, and their slots as --ppn"},
    {"a batch script", "\n#sbatch", {}, "give its nodes as --nodes, its tasks as --ranks, and their distribution as --placement"},
    {"Open MPI's rules", "^(\n#[^\n]*)*\n(rule-file-version|[0-9]+ ?(#[^\n]*)?\n)|\"rule_file_version\"|\"collectives\" ?:",
     {"coll_tuned_dynamic_rules_filename"}, "with an Open MPI --library, give it as --set coll_tuned_dynamic_rules_filename={0}"},
    {"Open MPI's MCA parameters", "\n(btl|pml|coll|osc|mtl|smsc|mpi|opal|hwloc|rmaps)(_[a-z0-9_]+)? ?=", {"mca_base_param_files"},
     "with an Open MPI --library, give it as --set mca_base_param_files={0}"},
    {"MPICH's selection of algorithms", "\"collective=", {"MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE"},
     "with an MPICH --library, give it as --set MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE={0}"},
    {"the output of lscpu", "\n(architecture:|cpu node socket|# cpu,core,socket)|\"lscpu\"", {}, use_lstopo},
    {"a description of a machine for people", "\n(machine \\(|available: [0-9]+ nodes|processor : 0)", {}, use_lstopo},
    {"results", "latency_us|# osu |# benchmarking ", {"against", "from", "merge"},
     "give it as `validate --against {0}` or `calibrate --from {0}`", ".csv"},
    {"a matrix", "(\n[0-9.e,; ]*[,; ][0-9.e,; ]*){2}\n", {"matrix", "from", "merge"},
     "give traffic as `place --matrix {0}`, and latencies as `calibrate --from {0}`", ".csv"},
    {"a part of a recording", "^\n.{0,4}otf2", {}, "a recording is named by its directory, as in `shmsim replay DIR`", ".otf2"},
  };
  // clang-format on
}

const FileKind recording_kind{"a recording",
                              "",
                              {as_recording},
                              "replay, explain, place and tune take it, as in `shmsim replay {0}`"};

/// The start of a file, in lower case and without empty lines or a byte-order mark. Each line is
/// between two LFs, and has one space between its words.
std::string outline_of(const std::filesystem::path& file) {
  std::string text(64 * kib, '\0');
  text.resize(std::ifstream(file).read(text.data(), std::ssize(text)).gcount());
  std::erase_if(text, [](unsigned char letter) { return letter == 0 || letter > '~'; });
  std::string outline = "\n";
  for (TextLines lines(text, ""); lines.next();) {
    const std::vector<std::string_view> words = words_of(lines.line());
    if (!words.empty()) outline += fmt::format("{}\n", fmt::join(words, " "));
  }
  return lower_case(outline);
}

bool matches(const FileKind& kind, const std::string& outline) {
  regex_t compiled;
  if (regcomp(&compiled, kind.signature.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool found = regexec(&compiled, outline.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

/// The kinds that the file may be of. Reading a pipe again would block, so it has only its name.
std::vector<FileKind> kinds_of(const std::filesystem::path& file) {
  std::error_code absent;
  if (exists(file / fmt::format("{}.otf2", recording::archive_name), absent))
    return {recording_kind};
  const std::string outline = is_regular_file(file, absent) ? outline_of(file) : "";
  const std::string extension = lower_case(file.extension().string());
  std::vector<FileKind> by_name;
  for (const FileKind& kind : file_kinds()) {
    if (matches(kind, outline)) return {kind};
    if (!extension.empty() && kind.extension == extension) by_name.push_back(kind);
  }
  return by_name;
}

}  // namespace

std::string advice_on_file(const std::filesystem::path& file, std::string_view option) {
  const auto is_taken = [&](const FileKind& kind) {
    return std::ranges::count(kind.options, option) > 0;
  };
  const bool reads_files = is_taken(recording_kind) || std::ranges::any_of(file_kinds(), is_taken);
  if (!reads_files && option != as_name) return {};
  const std::vector<FileKind> kinds = kinds_of(file);
  if (kinds.empty() || std::ranges::any_of(kinds, is_taken)) return {};
  return fmt::format("{} looks like {}; {}", file.string(), kinds.front().noun,
                     fmt::format(fmt::runtime(kinds.front().remedy), shell_word(file.string())));
}

}  // namespace shmsim::cli
