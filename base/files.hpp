// Reads and writes whole files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace shmsim {

/// Returns the text without its byte-order mark. Throws InputError if the file cannot be read, is
/// longer than `max_bytes`, or is not text.
std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes);

/// `read_text_file` drops such a mark, which other programs may not. False for a pipe.
bool starts_with_byte_order_mark(const std::filesystem::path& path);

/// Throws InputError if `write_file` is bound to fail, so that no work is spent before that.
void check_writable(const std::filesystem::path& path);

/// Replaces the file atomically. A device or a pipe is simply written to. Throws RunError.
void write_file(const std::filesystem::path& path, std::string_view text);

// These keep a command from overwriting one of its inputs, in whichever order the two are noted.
// Each throws InputError if the file has already been noted in the other role.

void note_input(const std::filesystem::path& path);
void note_output(const std::filesystem::path& path);

}  // namespace shmsim
