// Which communicators of a real MPI job are ours to serve. All their ranks come to one answer.
#pragma once

#include <array>

#include "engine.hpp"
#include "interpose.hpp"

namespace shmsim::pmpi {

class Takeover {
 public:
  /// Collective over the job. Throws InputError.
  explicit Takeover(std::string_view library);

  /// Null if it stays with the real library. Collective, the first time.
  Comm* find(MPI_Comm comm) {
    if (comm != last_.handle) last_ = {comm, look_up(comm)};
    return last_.ours;
  }

  void count(Collective collective, bool handled) {
    ++calls_[static_cast<std::size_t>(collective)][handled ? 0 : 1];
  }

  /// Collective over the job. Rank 0 prints the calls of all ranks, if it was asked to.
  void summarise(bool asked);

 private:
  struct Found {
    MPI_Comm handle = MPI_COMM_NULL;
    Comm* ours = nullptr;
  };

  Comm* look_up(MPI_Comm comm);
  std::unique_ptr<Attachment> attach(MPI_Comm comm);
  bool is_within_node(MPI_Comm comm) const;
  static int detach(MPI_Comm comm, int key, void* attachment, void* self);

  std::string name_;
  Library library_;
  MPI_Comm node_;
  Location location_ = current_location();
  bool crowded_;
  int key_ = MPI_KEYVAL_INVALID;
  Found last_;
  std::array<std::array<std::uint64_t, 2>, collective_names.size()> calls_{};
};

/// Null before MPI_Init, and in a job whose threads may call MPI at the same time.
inline Takeover* takeover = nullptr;

}  // namespace shmsim::pmpi
