#include "shmsim/base/digest.hpp"

#include <fstream>
#include <memory>
#include <sstream>

#include <fmt/core.h>

namespace shmsim {
namespace {

thread_local std::weak_ptr<std::string> files_read;

}  // namespace

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

std::string digest_of_file(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return digest(contents.view());
}

std::string digest_of_files_read_by(const std::function<void()>& action) {
  const auto digests = std::make_shared<std::string>();
  files_read = digests;
  action();
  return digest(*digests);
}

void note_file_read(const std::filesystem::path& path, std::string_view text) {
  if (const auto digests = files_read.lock()) *digests += path.filename().string() + digest(text);
}

}  // namespace shmsim
