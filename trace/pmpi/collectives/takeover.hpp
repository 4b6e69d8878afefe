// Which communicators of a real MPI job are ours to serve. All their ranks come to one answer.
//
// Only MPI_COMM_WORLD and communicators that we saw being made are candidates. A handle that is
// being freed, or that MPI has reused for something else, is thus never mistaken for one of them.
#pragma once

#include <array>
#include <unordered_map>

#include "engine.hpp"
#include "interpose.hpp"

namespace shmsim::pmpi {

/// Collective over an intracommunicator.
bool on_any_rank(MPI_Comm comm, bool own);

class Takeover {
 public:
  /// Collective over the job. `name` is what the user called the library.
  Takeover(std::string_view name, Library library);

  void add(MPI_Comm comm);
  /// From here on its calls are passed on.
  void remove(MPI_Comm comm);

  /// Null if it stays with the real library. Collective, until that is decided.
  Comm* find(MPI_Comm comm) { return comm == last_.handle ? last_.ours : look_up(comm); }

  void count(Collective collective, bool handled) {
    ++calls_[static_cast<std::size_t>(collective)][handled ? 0 : 1];
  }

  /// Collective over the job. Rank 0 prints the calls of all ranks.
  void summarise();

 private:
  /// Each has queues and buffers of its own, and a program may keep thousands of communicators.
  static constexpr int max_attachments = 64;
  /// Attaching costs as much as many calls gain. In a program that keeps making communicators, a
  /// new one has to be used for a while first.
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
  Library library_;
  MPI_Comm node_;
  Location location_ = current_location();
  bool crowded_;
  bool has_explained_failure_ = false;
  int attachments_made_ = 0;
  std::unordered_map<MPI_Comm, int> candidates_{{MPI_COMM_WORLD, 0}};  // With their calls so far.
  std::unordered_map<MPI_Comm, std::unique_ptr<Attachment>> attachments_;  // Null if passed on.
  Found last_;
  std::array<std::array<std::uint64_t, 2>, collective_names.size()> calls_{};
};

/// Null outside MPI_Init and MPI_Finalize, and in a job that passes everything on.
inline Takeover* takeover = nullptr;

}  // namespace shmsim::pmpi
