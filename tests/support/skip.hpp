// The one way to skip a test.
#pragma once

#include <string_view>

namespace shmsim::test {

/// Marks the running test as skipped for lack of `need`, as in `return skip("zsh");`. A failed
/// assertion before or after it still fails the test. CI accepts only the skips that
/// .ci/allowed-skips lists.
void skip(std::string_view need);

}  // namespace shmsim::test
