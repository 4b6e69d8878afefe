#include "shmsim/scenarios/place/launchers.hpp"

#include <fmt/format.h>

#include "shmsim/scenarios/shell.hpp"

namespace shmsim {

// A bare number is a core in hwloc's logical order, across the sockets.
std::string format_rankfile(const Placement& placement) {
  std::string text;
  for (std::size_t rank = 0; rank < placement.size(); ++rank) {
    text += fmt::format("rank {}=localhost slot={}\n", rank, placement[rank].core);
  }
  return text;
}

std::string launcher_options(const Machine& machine, const Placement& placement,
                             const std::string& rankfile) {
  std::vector<unsigned> cpus;
  for (const Location& location : placement) {
    cpus.push_back(machine.topology().threads[location.thread].os_index);
  }
  const std::string file = rankfile.empty() ? "FILE" : shell_word(rankfile);
  std::string text = fmt::format(
      "  Open MPI 4  mpirun -n {0} --rankfile {1}{3}\n"
      "  Open MPI 5  mpirun -n {0} --map-by rankfile:file={1}\n"
      "  MPICH       mpiexec -n {0} -bind-to user:{2}\n"
      "  Slurm       srun -N 1 -n {0} --exclusive --cpu-bind=map_cpu:{2}\n",
      placement.size(), file, fmt::join(cpus, ","),
      rankfile.empty() ? "  (-o FILE writes it)" : "");
  if (machine.topology_text().language == TopologyText::Language::synthetic) {
    text +=
        "MPICH and Slurm take the operating system's CPU numbers, which this machine's "
        "description\n"
        "only guesses. The node's own `lstopo node.xml` has them.\n";
  }
  return text;
}

}  // namespace shmsim
