// Our collectives, for processes that someone else has started. Knows no MPI.
#pragma once

#include <memory>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/native/job.hpp"

namespace shmsim::native {
class Transport;
}  // namespace shmsim::native

namespace shmsim::pmpi {

/// A built-in profile, or a file that `tune` wrote. Throws InputError.
Library load_library(std::string_view name);

/// Where the calling thread runs now.
Location current_location();

/// The ranks of one communicator, with queues of their own: ours cannot be derived from a parent
/// without the ranks that are left out.
class Attachment {
 public:
  /// Collective. Throws NoSharedMemory on all ranks, or on none.
  Attachment(const native::Job& job, const Library& library);
  ~Attachment();

  Comm& comm() { return comm_; }

 private:
  std::unique_ptr<native::Transport> transport_;
  std::unique_ptr<Endpoint> endpoint_;
  Comm comm_;
};

}  // namespace shmsim::pmpi
