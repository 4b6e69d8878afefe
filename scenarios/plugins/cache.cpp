// An entry is two files. `RECIPE.d` lists what the compiler read the last time that it was run in
// that way, and `RECIPE-INPUTS.so` is what it made of those files' contents. Both appear by a
// rename, so nobody sees half of either, and a list that is out of date only leads to a miss.
#include "shmsim/scenarios/plugins/cache.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/shell.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

constexpr int cache_version = 1;
constexpr std::size_t max_source_bytes = 16 * mib;
constexpr std::chrono::days kept_for{30};

/// Line tables and whole call stacks are for `check`.
constexpr std::string_view options =
    "-std=c++20 -O2 -g1 -fno-optimize-sibling-calls -fPIC -shared " SHMSIM_PLUGIN_OPTIONS;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Beside the program in a build tree, and in its prefix once it is installed.
fs::path headers() {
  const fs::path home = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& folder : {home / "include", home / SHMSIM_HEADERS_FROM_PROGRAM}) {
    if (fs::exists(folder / "shmsim/scenarios/plugin.hpp")) return fs::canonical(folder);
  }
  throw InputError("shmsim's headers are not in {}; `cmake --install` puts them there",
                   (home / SHMSIM_HEADERS_FROM_PROGRAM).lexically_normal().string());
}

/// What is in it gets run, so nobody else may be able to write there.
fs::path private_folder() {
  fs::path parent = variable("XDG_CACHE_HOME");
  if (!parent.is_absolute()) parent = fs::path(variable("HOME")) / ".cache";
  if (!parent.is_absolute()) throw InputError("its cache needs HOME or XDG_CACHE_HOME to be set");
  std::error_code reported_below;
  fs::create_directories(parent, reported_below);
  fs::path folder = parent / fmt::format("shmsim-plugins-{}", cache_version);
  struct stat status{};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(folder.c_str(), &status) != 0) {
    throw InputError("cannot create its cache {}: {}; XDG_CACHE_HOME names another place",
                     folder.string(), std::strerror(errno));
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw InputError("its cache {} must be a directory that only you can use; remove it",
                     folder.string());
  }
  return folder;
}

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::move(text).str();
}

std::string digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

/// The prerequisites of a rule for Make. None if there is no such file.
std::vector<fs::path> inputs_in(const fs::path& list) {
  std::istringstream words(contents_of(list));
  std::vector<fs::path> inputs;
  std::string word;
  words >> word;
  while (words >> word) {
    if (word == "\\") continue;
    while (word.ends_with('\\') && words.get() == ' ') {
      std::string rest;
      words >> rest;
      word.replace(word.size() - 1, 1, ' ' + rest);
    }
    boost::replace_all(word, "\\#", "#");
    boost::replace_all(word, "$$", "$");
    inputs.emplace_back(word);
  }
  return inputs;
}

void sweep_out(const fs::path& folder) {
  std::error_code taken_by_another;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const auto written = entry.last_write_time(taken_by_another);
    if (!taken_by_another && written < fs::file_time_type::clock::now() - kept_for) {
      fs::remove(entry, taken_by_another);
    }
  }
}

/// One way to run the compiler on one file.
class Recipe {
 public:
  explicit Recipe(const fs::path& source) : source_(source), folder_(private_folder()) {
    // As in Make, the variable may hold a command with arguments.
    const std::string compiler =
        variable("CXX").empty() ? shell_word(SHMSIM_COMPILER) : variable("CXX");
    const std::optional<std::string> version = output_of(compiler + " --version");
    if (!version) throw InputError("the compiler {} does not run; CXX names another", compiler);
    command_ =
        fmt::format("{} {} -isystem {} -x c++ {}", compiler, options,
                    shell_word(headers().string()), shell_word(fs::absolute(source).string()));
    name_ = digest(fmt::format("{}\n{}\n{}\n{}", command_, *version, variable("CPATH"),
                               variable("CPLUS_INCLUDE_PATH")));
  }

  fs::path object() const {
    const std::vector<fs::path> inputs = inputs_in(folder_ / (name_ + ".d"));
    const fs::path known = object_of(inputs);
    return !inputs.empty() && fs::exists(known) ? known : compile();
  }

 private:
  fs::path object_of(const std::vector<fs::path>& inputs) const {
    std::string digests;
    for (const fs::path& input : inputs) digests += input.string() + digest(contents_of(input));
    return folder_ / fmt::format("{}-{}.so", name_, digest(digests));
  }

  fs::path compile() const {
    sweep_out(folder_);
    // Hosts that share a home directory do not share their process numbers.
    fs::path draft = folder_ / fmt::format("draft-{:08x}", std::random_device()());
    const fs::path list = fs::path(draft).concat(".d");
    std::ofstream(list).close();
    const auto began = fs::last_write_time(list);
    if (!output_of(fmt::format("{} -MD -MT plugin -MF {} -o {} >&2", command_,
                               shell_word(list.string()), shell_word(draft.string())))) {
      fs::remove(list);
      throw InputError("{} does not compile", source_.string());
    }
    const std::vector<fs::path> inputs = inputs_in(list);
    fs::path object = object_of(inputs);
    // The contents of a file that was saved meanwhile may not be what the compiler saw.
    const bool is_stale = std::ranges::any_of(inputs, [&](const fs::path& input) {
      const auto saved = fs::last_write_time(input);
      return saved > began && saved <= fs::file_time_type::clock::now();
    });
    if (is_stale) return draft;
    fs::rename(draft, object);
    fs::rename(list, folder_ / (name_ + ".d"));
    return object;
  }

  fs::path source_;
  fs::path folder_;
  std::string command_;
  std::string name_;
};

}  // namespace

fs::path compiled_plugin(const fs::path& source) {
  read_text_file(source, max_source_bytes);
  return Recipe(source).object();
}

}  // namespace shmsim
