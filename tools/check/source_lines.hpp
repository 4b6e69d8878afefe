// Maps a call stack to source lines of an algorithm.
#pragma once

#include <string>
#include <vector>

namespace shmsim {

/// Return addresses, innermost first.
using CallStack = std::vector<void*>;

CallStack call_stack();

/// Returns text such as "at mine.cpp:12, from mine.cpp:30". It names a plugin's lines if the stack
/// has any, and otherwise the innermost lines of the built-in algorithms. Runs binutils'
/// `addr2line`.
std::string source_lines(const CallStack& stack);

}  // namespace shmsim
