#include "shmsim/tools/check/source_lines.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/ranges.h>
#include <link.h>

#include "shmsim/base/paths.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

constexpr int deepest = 48;
constexpr std::size_t most_lines = 2;
constexpr std::array our_folders{"base",      "algorithms", "models", "sim",
                                 "scenarios", "tools",      "cli"};
/// A compiler and its libraries may be under any prefix, such as that of a module or of conda.
constexpr std::array library_folders{"/usr/include/", "/usr/lib/",       "/lib/gcc/",
                                     "/include/c++/", "/include/boost/", "/include/fmt/"};

struct SourceLine {
  std::string place;  ///< `FILE:LINE`, with the path that the compiler saw.
  bool is_in_program;
};

/// Returns a line for each frame, including inlined ones. Returns nothing if `addr2line` is
/// missing.
std::optional<std::vector<SourceLine>> lines_of(const CallStack& stack) {
  const std::string program = fs::read_symlink("/proc/self/exe");
  // For each run of consecutive frames in one object file, its path and their offsets.
  std::vector<std::pair<std::string, std::string>> runs;
  for (void* frame : stack) {
    Dl_info symbol{};
    link_map* object = nullptr;
    if (dladdr1(frame, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) continue;
    const std::string path = *object->l_name != '\0' ? object->l_name : program;
    if (runs.empty() || runs.back().first != path) runs.emplace_back(path, "");
    // Subtracting 1 from the return address gives an address inside the call instruction.
    runs.back().second +=
        fmt::format(" {:#x}", reinterpret_cast<std::uintptr_t>(frame) - object->l_addr - 1);
  }
  std::vector<SourceLine> lines;
  for (const auto& [path, offsets] : runs) {
    const auto output =
        output_of(fmt::format("addr2line -i -e {}{} 2>/dev/null", shell_word(path), offsets));
    if (!output) return std::nullopt;
    for (const std::string_view line : split(*output, '\n')) {
      if (!line.starts_with('/') || line.ends_with('?')) continue;
      lines.push_back({std::string(line.substr(0, line.find(" (discriminator"))), path == program});
    }
  }
  return lines;
}

/// If the line is in shmsim's `folder`, returns its path from that folder on. The program may have
/// been built anywhere, so any directory of that name matches. A plugin contains shmsim's lines
/// only through the headers, whose symbolic links GCC resolves.
std::optional<std::string> within(const SourceLine& line, std::string_view folder) {
  const std::string root =
      line.is_in_program
          ? fmt::format("/{}/", folder)
          : (weakly_canonical(find_headers().value_or("/") / "shmsim" / folder) / "").string();
  const std::string place =
      line.is_in_program ? line.place : fs::weakly_canonical(line.place).string();
  const std::size_t at = place.rfind(root);
  if (at == std::string::npos) return std::nullopt;
  return fmt::format("{}/{}", folder, place.substr(at + root.size()));
}

bool is_users(const SourceLine& line) {
  const auto holds = [&](std::string_view folder) { return within(line, folder).has_value(); };
  const auto is_on_path = [&](const char* part) {
    return line.place.find(part) != std::string::npos;
  };
  return std::ranges::none_of(library_folders, is_on_path) &&
         std::ranges::none_of(our_folders, holds);
}

std::string shortened(const std::string& line) {
  const std::string here = fs::current_path() / "";
  return line.starts_with(here) ? fs::path(line.substr(here.size())).lexically_normal().string()
                                : line;
}

}  // namespace

CallStack call_stack() {
  CallStack stack(deepest);
  stack.resize(backtrace(stack.data(), deepest));
  // Drop the innermost frame. It is either this function, or a sanitizer's wrapper that would be
  // mistaken for the user's code.
  if (!stack.empty()) stack.erase(stack.begin());
  return stack;
}

std::string source_lines(const CallStack& stack) {
  const auto all = lines_of(stack);
  if (!all) return "at a line that only addr2line, of binutils, could name";
  std::vector<std::string> users;
  std::vector<std::string> ours;
  for (const SourceLine& line : *all) {
    if (is_users(line)) users.push_back(shortened(line.place));
    for (const std::string_view folder :
         {"algorithms/collectives", "algorithms/p2p", "algorithms/queues"}) {
      if (const auto path = within(line, folder)) ours.push_back(*path);
    }
  }
  std::vector<std::string>& shown = users.empty() ? ours : users;
  if (shown.empty()) return "in the caller, outside the algorithm";
  shown.resize(std::min(shown.size(), most_lines));
  return fmt::format("at {}", fmt::join(shown, ", from "));
}

}  // namespace shmsim
