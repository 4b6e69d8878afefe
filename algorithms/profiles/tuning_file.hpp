// A real library's own file of rules for selecting algorithms, and what its formats share.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim {

/// MPI's blocking collectives. A name's position is its id in Open MPI.
inline constexpr auto mpi_collective_names =
    std::to_array<std::string_view>({"allgather",
                                     "allgatherv",
                                     "allreduce",
                                     "alltoall",
                                     "alltoallv",
                                     "alltoallw",
                                     "barrier",
                                     "bcast",
                                     "exscan",
                                     "gather",
                                     "gatherv",
                                     "reduce",
                                     "reduce_scatter",
                                     "reduce_scatter_block",
                                     "scan",
                                     "scatter",
                                     "scatterv",
                                     "neighbor_allgather",
                                     "neighbor_allgatherv",
                                     "neighbor_alltoall",
                                     "neighbor_alltoallv",
                                     "neighbor_alltoallw"});

/// Whether the larger of a rank's two buffers holds one block of `Shape::bytes` for each rank.
constexpr bool has_block_for_each_rank(Collective collective) {
  return collective >= Collective::gather && collective <= Collective::alltoall;
}

/// Whether MPI has a separate collective for this call, such as MPI_Gatherv.
constexpr bool is_vector_form(const Shape& shape) {
  return shape.blocks_vary && has_block_for_each_rank(shape.collective);
}

/// One of `mpi_collective_names`.
std::string mpi_name_of(const Shape& shape);
/// The collective that makes the calls of this MPI name, if shmsim has one.
std::optional<Collective> collective_of(std::string_view mpi_name);

/// The real library's algorithms for a collective, which are the values of the variable that forces
/// one. Empty if there is no such variable.
std::span<const Variable::Word> algorithms_of(const Profile& profile, std::string_view mpi_name);

class TuningFile {
 public:
  struct Verdict {
    /// As a user would type it. Empty if shmsim cannot follow the file, and `reason` says why.
    std::string algorithm;
    std::string reason;
  };

  virtual ~TuningFile() = default;

  /// Returns nothing if the file leaves the call to the library. Throws InputError if the real
  /// library would abort.
  virtual std::optional<Verdict> select(const Shape& shape) const = 0;
  /// Whether the library runs this choice of its table without consulting the file.
  virtual bool yields_to(const Choice& /*usual*/) const { return false; }

  const std::string& path() const { return path_; }
  /// What the user should know about the file, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

 protected:
  explicit TuningFile(std::string path) : path_(std::move(path)) {}

  /// Throws InputError.
  std::string read() const;
  /// Lists the algorithms that the file names and shmsim lacks, if there are any.
  void note_lacking(const std::set<std::string>& algorithms);

  std::vector<std::string> notes_;

 private:
  std::string path_;
};

/// The note for settings in a file that shmsim does not model.
std::string no_bearing_note(std::string_view path, const std::set<std::string>& names);

}  // namespace shmsim
