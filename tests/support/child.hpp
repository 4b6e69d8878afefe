// For tests that change their process irreversibly: its limits, its signals or its system calls.
#pragma once

#include <functional>
#include <string>

#include "shmsim/native/processes.hpp"

namespace shmsim::test {

/// Returns what `body` returns, or throws, once the child and all its descendants have ended.
inline std::string in_child(const std::function<std::string()>& body) {
  return native::run_processes(1, [&](int /*rank*/) { return body(); }).front();
}

}  // namespace shmsim::test
