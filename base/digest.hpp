// Hashes for detecting changes. They are not cryptographic.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace shmsim {

/// Sixteen hexadecimal digits.
std::string digest(std::string_view bytes);

/// A file that cannot be read counts as empty.
std::string digest_of_file(const std::filesystem::path& path);

/// Hashes the names and contents of the files that `read_text_file` reads during `action`.
std::string digest_of_files_read_by(const std::function<void()>& action);

/// `read_text_file` calls this to add a file to that hash.
void note_file_read(const std::filesystem::path& path, std::string_view text);

}  // namespace shmsim
