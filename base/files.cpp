#include "shmsim/base/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <mutex>
#include <random>
#include <set>

#include <sys/stat.h>
#include <unistd.h>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

bool is_special(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_other(path, unreachable);
}

/// Resolves symbolic links, so that a write replaces the link's target and not the link.
fs::path target_of(const fs::path& path) {
  std::error_code absent;
  const fs::path target = fs::canonical(path, absent);
  return absent ? path : target;
}

bool put(const File& file, std::string_view text) {
  return file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
         std::fflush(file.get()) == 0;
}

bool replace(const fs::path& target, std::string_view text) {
  // The name is random, because process ids are not unique among hosts that share a folder.
  const fs::path draft =
      target.parent_path() / fmt::format(".shmsim-{:08x}.part", std::random_device()());
  const File file(std::fopen(draft.c_str(), "wx"));
  if (!file) return false;
  struct stat old{};
  if (stat(target.c_str(), &old) == 0) fchmod(fileno(file.get()), old.st_mode);
  if (put(file, text) && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  return false;
}

std::mutex roles_mutex;
std::set<fs::path> input_files;
std::set<fs::path> output_files;

// Comparing canonical paths is enough. An output replaces its file by a rename, which leaves other
// hard links to the old contents intact.
void note_role(const fs::path& path, std::set<fs::path>& own, const std::set<fs::path>& other) {
  std::error_code absent;
  if (!is_regular_file(path, absent)) return;
  const std::scoped_lock lock(roles_mutex);
  if (other.contains(*own.insert(canonical(path, absent)).first)) {
    throw InputError("{} is an input of this command, so it cannot take an output", path.string());
  }
}

}  // namespace

std::string read_text_file(const fs::path& path, std::size_t max_bytes) {
  const File file(std::fopen(path.c_str(), "r"));
  const auto check_size = [&](std::uintmax_t bytes) {
    if (bytes <= max_bytes) return;
    throw InputError("{} is larger than the limit of {}iB", path.string(), format_size(max_bytes));
  };
  std::string text;
  if (struct stat status{};
      file && fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(status.st_size);
    text.reserve(status.st_size);
  }
  std::array<char, 16 * kib> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    const std::string_view more(chunk.data(),
                                std::fread(chunk.data(), 1, chunk.size(), file.get()));
    check_size(text.size() + more.size());  // A pipe has no size beforehand.
    if (more.find('\0') != std::string_view::npos) {
      throw InputError("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path.string());
    }
    text += more;
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  note_input(path);
  note_file_read(path, text);
  return text;
}

bool starts_with_byte_order_mark(const fs::path& path) {
  const File file(is_regular_file(path) ? std::fopen(path.c_str(), "r") : nullptr);
  std::string start(byte_order_mark.size(), '\0');
  return file && std::fread(start.data(), start.size(), 1, file.get()) == 1 &&
         start == byte_order_mark;
}

void check_writable(const fs::path& path) {
  const fs::path target = target_of(path);
  std::error_code absent;
  if (fs::is_directory(target, absent)) throw InputError("{} is a directory", path.string());
  const bool file_allows = access(path.c_str(), W_OK) == 0 || errno == ENOENT;
  if (!file_allows ||
      (!is_special(path) && access((target.parent_path() / ".").c_str(), W_OK) != 0)) {
    throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
  }
}

void write_file(const fs::path& path, std::string_view text) {
  const bool written = is_special(path) ? put(File(std::fopen(path.c_str(), "w")), text)
                                        : replace(target_of(path), text);
  if (!written) throw RunError("cannot write {}: {}", path.string(), std::strerror(errno));
}

void note_input(const fs::path& path) {
  note_role(path, input_files, output_files);
}

void note_output(const fs::path& path) {
  note_role(path, output_files, input_files);
}

}  // namespace shmsim
