// Commands for a POSIX shell: those that users are told to type, and those that we run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shmsim {

/// One word to a POSIX shell, in quotes if it needs them.
std::string shell_word(std::string_view text);

/// The command's standard output, or nothing if it fails. Its standard error is ours.
std::optional<std::string> output_of(const std::string& command);

/// Returns the command's status, as `wait` gives it. An interrupt or SIGTERM is passed on to the
/// command instead of ending us, and it gets SIGTERM if we die. Throws RunError.
int run_attached(const std::string& command);

}  // namespace shmsim
