// A cache entry is two files. `COMMAND.d` lists the files that the compiler read when it last ran
// with that command. `COMMAND-INPUTS.so` is the object built from those files' contents. Both are
// created by an atomic rename, so neither is ever seen half written, and a stale list only causes a
// cache miss. A crash or a full disk can still damage an object, so each ends with a digest of its
// contents.
#include "shmsim/tools/plugins/cache.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <random>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/paths.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view cache_name = "shmsim-plugins-1";
constexpr std::size_t max_source_bytes = 16 * mib;

/// `check` needs line tables and complete call stacks. DWARF 4 is used because addr2line loses some
/// of them in Clang's DWARF 5.
constexpr std::string_view options =
    "-std=c++20 -O2 -gdwarf-4 -g1 -fno-optimize-sibling-calls -fPIC -shared " SHMSIM_PLUGIN_OPTIONS;

fs::path headers() {
  if (const std::optional<fs::path> folder = find_headers()) return *folder;
  throw InputError("shmsim's headers are missing from this installation");
}

/// Reads the prerequisites from a Make dependency file. Returns none if the file does not exist.
std::vector<fs::path> inputs_in(const fs::path& list) {
  std::ifstream words(list);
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

/// The loader ignores what follows an object's last section.
void append_digest(const fs::path& object) {
  const std::string own = digest_of_file(object);
  std::ofstream(object, std::ios::app) << own;
}

bool is_intact(const fs::path& object) {
  std::ifstream file(object);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const std::size_t digest_chars = digest({}).size();
  return bytes.size() > digest_chars &&
         bytes.ends_with(digest(std::string_view(bytes).substr(0, bytes.size() - digest_chars)));
}

/// One compiler command for one source file, which identifies a cache entry.
class CompileCommand {
 public:
  explicit CompileCommand(const Compilation& compilation)
      : compilation_(compilation),
        folder_(private_folder(user_cache, cache_name)),
        command_(compilation.compiler + ' ' + compilation.arguments) {
    const std::optional<std::string> version = output_of(compilation.compiler + " --version");
    if (!version) {
      throw InputError("the compiler {} does not run; CXX names another", compilation.compiler);
    }
    name_ = digest(fmt::format("{}\n{}\n{}\n{}", command_, *version, environment("CPATH"),
                               environment("CPLUS_INCLUDE_PATH")));
  }

  fs::path object() const {
    const std::vector<fs::path> inputs = inputs_in(folder_ / (name_ + ".d"));
    const fs::path known = object_of(inputs);
    return !inputs.empty() && is_intact(known) ? known : compile();
  }

 private:
  fs::path object_of(const std::vector<fs::path>& inputs) const {
    std::string digests;
    for (const fs::path& input : inputs) digests += input.string() + digest_of_file(input);
    return folder_ / fmt::format("{}-{}{}", name_, digest(digests), compilation_.extension);
  }

  fs::path compile() const {
    // The name is random, because process ids can collide between hosts that share a home
    // directory.
    fs::path draft = folder_ / fmt::format("draft-{:08x}", std::random_device()());
    const fs::path list = fs::path(draft).concat(".d");
    std::ofstream(list).close();
    const auto began = fs::last_write_time(list);
    if (!output_of(fmt::format("{} -MD -MT plugin -MF {} -o {} >&2", command_,
                               shell_word(list.string()), shell_word(draft.string())))) {
      fs::remove(list);
      fs::remove(draft);
      throw InputError("{} does not compile", compilation_.subject);
    }
    const std::vector<fs::path> inputs = inputs_in(list);
    fs::path object = object_of(inputs);
    // If an input changed during compilation, the object may not match it, and is not cached.
    const bool is_stale = std::ranges::any_of(inputs, [&](const fs::path& input) {
      const auto saved = fs::last_write_time(input);
      return saved > began && saved <= fs::file_time_type::clock::now();
    });
    if (is_stale) return draft;
    append_digest(draft);
    fs::rename(draft, object);
    fs::rename(list, folder_ / (name_ + ".d"));
    return object;
  }

  const Compilation& compilation_;
  fs::path folder_;
  std::string command_;
  std::string name_;
};

}  // namespace

fs::path compiled(const Compilation& compilation) {
  return CompileCommand(compilation).object();
}

fs::path cached_source(std::string_view text, std::string_view extension) {
  fs::path source = (private_folder(user_cache, cache_name) / digest(text)).concat(extension);
  if (!exists(source) || digest_of_file(source) != digest(text)) write_file(source, text);
  return source;
}

Compilation shared_object_of(const fs::path& source) {
  // As in Make, the variable may hold a command with arguments.
  const std::string compiler =
      environment("CXX").empty() ? shell_word(SHMSIM_COMPILER) : environment("CXX");
  // Use `-I`: with `-isystem /usr/include`, the C++ library would not find the C library's headers.
  return {compiler,
          fmt::format("{} -I {} -x c++ {} -x none", options, shell_word(headers().string()),
                      shell_word(fs::absolute(source).string())),
          source.string()};
}

fs::path compiled_plugin(const fs::path& source) {
  // Rejects a file that is not text, before a compiler runs.
  read_text_file(source, max_source_bytes);
  return compiled(shared_object_of(source));
}

// The job may have its own fmt, so the preloaded library does not export that.
fs::path compiled_for_mpi_job(const fs::path& source) {
  Compilation compilation = shared_object_of(source);
  const fs::path exports = cached_source("{ global: shmsim_plugin; local: *; };\n", ".map");
  compilation.arguments += fmt::format(
      " -DSHMSIM_FOR_MPI_JOB -DFMT_HEADER_ONLY -foptimize-sibling-calls "
      "-fno-semantic-interposition -Xlinker --version-script={} " SHMSIM_MPI_JOB_OPTIONS,
      shell_word(exports.string()));
  return compiled(compilation);
}

}  // namespace shmsim
