// Decides which communicators of a real MPI job shmsim serves. All ranks of a communicator reach
// the same decision.
//
// The only candidates are MPI_COMM_WORLD and communicators whose creation was intercepted. A handle
// that is being freed, or that MPI has reused, is thus never mistaken for one of them.
#pragma once

#include <array>
#include <unordered_map>

#include "attachment.hpp"
#include "interpose.hpp"
#include "job_library.hpp"

namespace shmsim::pmpi {

/// Collective over an intracommunicator.
bool on_any_rank(MPI_Comm comm, bool own);

class Dispatcher {
 public:
  /// Collective over the job. `name` says whose tables the library has.
  Dispatcher(std::string_view name, JobLibrary library, Location location);

  void add(MPI_Comm comm);
  /// Later calls on `comm` go to the real library.
  void remove(MPI_Comm comm);

  /// Returns null if the real library handles `comm`. It is collective until that has been decided.
  Comm* find(MPI_Comm comm) { return comm == last_.handle ? last_.ours : look_up(comm); }

  void count(Collective collective, bool handled) {
    ++calls_[static_cast<std::size_t>(collective)][handled ? 0 : 1];
  }

  /// Collective over the job. Rank 0 prints the calls of all ranks.
  void summarise();

 private:
  /// Each attachment has its own queues and buffers, and a program may keep thousands of
  /// communicators.
  static constexpr int max_attachments = 64;
  /// Attaching pays off only after many calls. The first communicators attach at their first call,
  /// but in a program that keeps creating them, later ones must be used for a while first.
  static constexpr int immediate_attachments = 32;
  static constexpr int calls_before_late_attachment = 1000;

  struct Found {
    MPI_Comm handle = MPI_COMM_NULL;
    Comm* ours = nullptr;
  };

  Comm* look_up(MPI_Comm comm);
  std::unique_ptr<Attachment> attach(MPI_Comm comm);
  void consider(MPI_Comm comm, int call);
  bool is_eligible(MPI_Comm comm) const;

  std::string name_;
  JobLibrary library_;
  MPI_Comm node_;
  Location location_;
  bool oversubscribed_;
  bool has_explained_failure_ = false;
  int attachments_made_ = 0;
  // With the number of calls on each so far.
  std::unordered_map<MPI_Comm, int> candidates_{{MPI_COMM_WORLD, 0}};
  // Null if the real library handles the communicator.
  std::unordered_map<MPI_Comm, std::unique_ptr<Attachment>> attachments_;
  Found last_;
  std::array<std::array<std::uint64_t, 2>, collective_names.size()> calls_{};
};

/// Null before MPI_Init and after MPI_Finalize, and in a job that leaves all calls to the real
/// library.
inline Dispatcher* dispatcher = nullptr;

}  // namespace shmsim::pmpi
