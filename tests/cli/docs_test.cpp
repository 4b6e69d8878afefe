// In the manual, a fenced block that begins with `$ shmsim` holds commands and all that they print.
// With SHMSIM_UPDATE_DOCS=1 in the environment, this test writes that output instead of checking
// it. A `cpp` block whose first line is `// NAME.cpp` is a file that the commands after it can use.

#include <sstream>

#include "support/program.hpp"

using namespace shmsim;
namespace fs = std::filesystem;

namespace {

std::vector<fs::path> pages() {
  const fs::path root = SHMSIM_SOURCE_DIR;
  std::vector<fs::path> found;
  for (const fs::path& folder : {root, root / "docs"}) {
    for (const fs::path& file : fs::directory_iterator(folder)) {
      if (file.extension() == ".md") found.push_back(file);
    }
  }
  return found;
}

/// Runs the command as if from the top of a checkout, but in a temporary directory.
std::string output_of(const std::string& command, const test::TemporaryDirectory& directory) {
  return test::shell(
             fmt::format(
                 "exec 2>&1; PATH=\"${{shmsim%/*}}:$PATH\"; cd '{}'; XDG_CACHE_HOME=$PWD\n"
                 "ln -sfn \"$examples/..\" scenarios\n({}) 2>&1 | sed \"s|$PWD|/home/me|g\"",
                 directory.path().string(), command))
      .out;
}

void write_sources(const std::string& page, const test::TemporaryDirectory& directory) {
  constexpr std::string_view opening = "```cpp\n// ";
  for (std::size_t at = page.find(opening); at != std::string::npos;
       at = page.find(opening, at + 1)) {
    const std::size_t name = at + opening.size();
    const std::size_t text = page.find('\n', at) + 1;
    directory.write(page.substr(name, page.find_first_of(" \n", name) - name),
                    page.substr(text, page.find("```", text) - text));
  }
}

/// Returns the page with the current output after each of its commands.
std::string refreshed(const std::string& page, int& commands) {
  enum class Inside : std::uint8_t { prose, new_block, other_block, session };
  Inside inside = Inside::prose;
  const test::TemporaryDirectory directory;
  write_sources(page, directory);
  std::string text;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inside = inside == Inside::prose ? Inside::new_block : Inside::prose;
    } else if (inside == Inside::new_block) {
      inside = line.starts_with("$ shmsim") ? Inside::session : Inside::other_block;
    }
    if (inside != Inside::session) {
      text += line + '\n';
    } else if (line.starts_with("$ ")) {
      for (std::string more; line.ends_with('\\') && std::getline(lines, more);) {
        line += '\n' + more;
      }
      text += line + '\n' + output_of(line.substr(2), directory);
      ++commands;
    }
  }
  return text;
}

}  // namespace

TEST_CASE("a command's stale output is replaced, and other blocks are left alone") {
  const std::string other = "```sh\nshmsim --version\n$ shmsim --version\n```\n$ shmsim prose\n";
  const std::string command = "```console\n$ shmsim list \\\n  ops | wc -l | tr -d 0-9\n";
  int commands = 0;
  CHECK(refreshed(other + command + "stale\n```\n", commands) == other + command + "\n```\n");
  CHECK(commands == 1);
}

TEST_CASE("the manual shows what its commands print") {
  test::need_simgrid();
  const char* update = std::getenv("SHMSIM_UPDATE_DOCS");
  int commands = 0;
  for (const fs::path& path : pages()) {
    const std::string page = read_text_file(path, mib);
    const std::string fresh = refreshed(page, commands);
    if (fresh == page) continue;
    if (update != nullptr && update == std::string_view("1")) {
      write_file(path, fresh);
      continue;
    }
    const test::TemporaryDirectory directory;
    const std::string compare =
        fmt::format("diff -u '{}' '{}'", path.string(), directory.write("fresh", fresh));
    FAIL_CHECK("out of date; `make docs` rewrites it\n" << test::shell(compare).out);
  }
  CHECK(commands > 0);
}
