#include "shmsim/base/file_roles.hpp"

#include <mutex>
#include <set>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

std::mutex roles_mutex;
std::set<fs::path> inputs;
std::set<fs::path> outputs;

// Comparing canonical paths is enough. An output replaces its file by a rename, which leaves other
// hard links to the old contents intact.
void note(const fs::path& path, std::set<fs::path>& own, const std::set<fs::path>& other) {
  std::error_code absent;
  if (!is_regular_file(path, absent)) return;
  const std::scoped_lock lock(roles_mutex);
  if (other.contains(*own.insert(canonical(path, absent)).first)) {
    throw InputError("{} is an input of this command, so it cannot take an output", path.string());
  }
}

}  // namespace

void note_input(const fs::path& path) {
  note(path, inputs, outputs);
}

void note_output(const fs::path& path) {
  note(path, outputs, inputs);
}

}  // namespace shmsim
