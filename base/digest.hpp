// Tells whether something has changed. It is no defence against a forger.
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

/// Of the names and the very text that `read_text_file` returns during `action`.
std::string digest_of_files_read_by(const std::function<void()>& action);

/// For `read_text_file`.
void note_file_read(const std::filesystem::path& path, std::string_view text);

}  // namespace shmsim
