// Ranks disagree on the length of a message, or of a collective's data.
#pragma once

#include "shmsim/base/errors.hpp"

namespace shmsim {

/// MPI reports it as MPI_ERR_TRUNCATE.
class LengthError : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace shmsim
