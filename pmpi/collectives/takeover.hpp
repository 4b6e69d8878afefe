// Which communicators of a real MPI job are ours to serve. All their ranks come to one answer.
//
// Only MPI_COMM_WORLD and communicators that we saw being made are candidates. A handle that is
// being freed, or that MPI has reused for something else, is thus never mistaken for one of them.
#pragma once

#include <array>
#include <unordered_map>
#include <unordered_set>

#include "engine.hpp"
#include "interpose.hpp"

namespace shmsim::pmpi {

class Takeover {
 public:
  /// Collective over the job. `name` is what the user called the library.
  Takeover(std::string_view name, Library library);

  void add(MPI_Comm comm);
  void remove(MPI_Comm comm);

  /// Null if it stays with the real library. Collective, the first time.
  Comm* find(MPI_Comm comm) { return comm == last_.handle ? last_.ours : look_up(comm); }

  void count(Collective collective, bool handled) {
    ++calls_[static_cast<std::size_t>(collective)][handled ? 0 : 1];
  }

  /// Collective over the job. Rank 0 prints the calls of all ranks, if it was asked to.
  void summarise(bool asked);

 private:
  /// Each has queues and buffers of its own, and a program may keep thousands of communicators.
  static constexpr int max_attachments = 64;

  struct Found {
    MPI_Comm handle = MPI_COMM_NULL;
    Comm* ours = nullptr;
  };

  Comm* look_up(MPI_Comm comm);
  std::unique_ptr<Attachment> attach(MPI_Comm comm);
  bool is_within_node(MPI_Comm comm) const;
  bool all_may_attach(MPI_Comm comm) const;

  std::string name_;
  Library library_;
  MPI_Comm node_;
  Location location_ = current_location();
  bool crowded_;
  bool has_explained_failure_ = false;
  std::unordered_set<MPI_Comm> candidates_{MPI_COMM_WORLD};  // Before their first collective.
  std::unordered_map<MPI_Comm, std::unique_ptr<Attachment>> attachments_;  // Null if passed on.
  Found last_;
  std::array<std::array<std::uint64_t, 2>, collective_names.size()> calls_{};
};

/// Null outside MPI_Init and MPI_Finalize, and in a job that passes everything on.
inline Takeover* takeover = nullptr;

}  // namespace shmsim::pmpi
