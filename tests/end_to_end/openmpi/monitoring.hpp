// Counts the messages of a real Open MPI, and those of shmsim. Open MPI's pml/monitoring gives the
// bytes and the messages of each size class for each pair of ranks, so shmsim's are counted in the
// same way.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/library.hpp"

namespace shmsim::test {

inline const std::string mpirun =
    "'" SHMSIM_MPIRUN "' --allow-run-as-root --timeout 300 --mca oob_tcp_if_include lo";

/// Options for a job with more ranks than cores.
inline const std::string oversubscribed =
    "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --mca btl self,vader "
    "--mca btl_vader_single_copy_mechanism none";

/// The calls of `samples`.
struct Job {
  int ranks;
  std::size_t room;
  std::vector<std::string_view> collectives;
  std::vector<Setting> settings;
};

/// By peer and by class, which is the number of bits in a message's size.
using Tally = std::map<std::string, std::size_t>;

// Both functions return an entry for each rank.

/// `before` are commands for the shell that runs the job.
std::vector<Tally> monitor(const Job& job, const std::string& before = "");
std::vector<Tally> predict(const Library& library, const Job& job);

}  // namespace shmsim::test
