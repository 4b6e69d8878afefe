// The failures that a caller of a collective can tell apart.
#pragma once

#include "shmsim/base/errors.hpp"

namespace shmsim {

/// Ranks disagree on the length of a message, or of a collective's data.
class LengthError : public RunError {
 public:
  using RunError::RunError;
};

/// All members of a group throw it together. It leaves a collective of the whole job only before
/// that has begun, so the ranks may still turn to something else.
class NoSharedMemory : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace shmsim
