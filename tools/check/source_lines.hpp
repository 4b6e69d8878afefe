// From a call stack to the lines of an algorithm.
#pragma once

#include <string>
#include <vector>

namespace shmsim {

/// Return addresses, innermost first.
using CallStack = std::vector<void*>;

CallStack call_stack();

/// As in "at mine.cpp:12, from mine.cpp:30": a plugin's own lines if it has any on the stack, and
/// otherwise the innermost of the built-in algorithms. Runs binutils' `addr2line`.
std::string source_lines(const CallStack& stack);

}  // namespace shmsim
