// Commands for a POSIX shell: those that users are told to type, and those that we run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shmsim {

/// Returns `text` as one word for a POSIX shell, with quotes if it needs them.
std::string shell_word(std::string_view text);

/// Returns the command's standard output, or nothing if it fails. It inherits standard error.
std::optional<std::string> output_of(const std::string& command);

/// Runs the command and returns its status, as `wait` gives it. SIGINT and SIGTERM are forwarded to
/// the command instead of ending this process. The command gets SIGTERM if this process dies.
/// Throws RunError.
int run_attached(const std::string& command);

}  // namespace shmsim
