// How a test is skipped.
#pragma once

#include <string_view>

namespace shmsim::test {

/// Marks the running test as skipped for lack of `need`, as in `return skip("zsh");`. A failed
/// assertion before or after it still fails the test. CI accepts only the skips that
/// .ci/allowed-skips lists.
void skip(std::string_view need);

// Each of these skips the running test and ends it, if the build lacks that optional dependency.
// They must not be called from inside an assertion.
void need_simgrid();
void need_otf2();
void need_report();
/// The same for a test that the sanitizers would break, or slow down for minutes.
void need_no_sanitizers();

}  // namespace shmsim::test
