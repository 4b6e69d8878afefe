// What a user is told about bad input.
#pragma once

#include <string>

#include "shmsim/base/errors.hpp"

namespace shmsim::test {

/// The message of the InputError that `action` throws. Any other exception fails the test.
template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace shmsim::test
