// Another job on the host, whose processes read through memory for as long as this object exists.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "shmsim/base/process.hpp"

namespace shmsim::native {

class StreamingJob {
 public:
  struct Stream {
    unsigned os_index;  ///< Of the hardware thread.
    std::size_t bytes;  ///< Of its buffer.
  };

  /// Returns once all processes are streaming. Throws RunError.
  explicit StreamingJob(std::span<const Stream> streams);

 private:
  std::vector<ChildProcess> processes_;
};

}  // namespace shmsim::native
