// The two ways in which a command fails.
#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace shmsim {

/// What the user gave is wrong: exit status 2. The message names the value and the valid choices.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// The input was fine, but the run failed: exit status 1.
class RunError : public std::runtime_error {
 public:
  template <class... Args>
  explicit RunError(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// Calls `parse`. If it throws InputError, prefixes the message with `origin`, which is an option
/// or a file and line.
template <class Parse>
decltype(auto) blaming(std::string_view origin, Parse&& parse) {
  try {
    return std::forward<Parse>(parse)();
  } catch (const InputError& error) {
    throw InputError("{}: {}", origin, error.what());
  }
}

}  // namespace shmsim
