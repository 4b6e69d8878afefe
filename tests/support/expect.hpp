// Assertions for the body of a rank, which may run in a process that Catch2 does not see.
#pragma once

#include <source_location>
#include <string>

#include "shmsim/base/errors.hpp"

namespace shmsim::test {

inline void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) throw RunError("{}:{}: an expectation failed", where.file_name(), where.line());
}

/// The message of the RunError that `action` throws, or nothing.
template <class Action>
std::string complaint_of(Action action) {
  try {
    action();
  } catch (const RunError& error) {
    return error.what();
  }
  return {};
}

}  // namespace shmsim::test
