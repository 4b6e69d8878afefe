// The failures that a caller of a collective can tell apart.
#pragma once

#include "shmsim/base/errors.hpp"

namespace shmsim {

/// Ranks disagree on the length of a message, or of a collective's data.
class LengthError : public RunError {
 public:
  using RunError::RunError;
};

/// Shared memory could not be allocated. All members of the group throw this together. A collective
/// of the whole job throws it only before the call has begun, so the ranks can still fall back to
/// another implementation.
class NoSharedMemory : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace shmsim
