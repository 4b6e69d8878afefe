// Runs shmsim's collectives in processes that another launcher started. It does not depend on MPI.
#pragma once

#include <memory>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/native/job.hpp"

namespace shmsim::native {
class Transport;
}  // namespace shmsim::native

namespace shmsim::pmpi {

/// The built-in algorithms and queues, for the native back end.
Registry& new_registry();

struct Whereabouts {
  Location location;
  std::string_view nearest_preset;  ///< Empty if the processor is unlike all of them.
};

/// Where the calling thread runs now.
Whereabouts current_whereabouts();

/// A shmsim communicator, with its own queues, over the ranks of one MPI communicator. It cannot be
/// derived from a parent, since that would need the parent's other ranks to take part.
class Attachment {
 public:
  /// Collective. Throws NoSharedMemory on all ranks, or on none.
  Attachment(const native::Job& job, const AbstractLibrary& library, const Messaging& messaging);
  ~Attachment();

  Comm& comm() { return comm_; }

 private:
  std::unique_ptr<native::Transport> transport_;
  std::unique_ptr<Endpoint> endpoint_;
  Comm comm_;
};

}  // namespace shmsim::pmpi
