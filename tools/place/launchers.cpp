#include "shmsim/tools/place/launchers.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "shmsim/base/shell.hpp"
#include "shmsim/models/machine/rankfile.hpp"

namespace shmsim {
namespace {

/// The operating system's numbers for the threads of one rank.
using Cpus = std::vector<unsigned>;

std::string open_mpi_4_options(const std::string& rankfile, bool thread_slots) {
  return fmt::format("--rankfile {}{}",
                     shell_word(rankfile.starts_with('-') ? "./" + rankfile : rankfile),
                     thread_slots ? " --use-hwthread-cpus" : "");
}

std::string open_mpi_5_options(const std::string& rankfile, bool thread_slots) {
  // If the site's default mapping allows oversubscription, the rankfile alone binds nothing.
  const std::string_view rest = thread_slots ? ":hwtcpus --bind-to hwthread" : " --bind-to core";
  // `mpirun` splits the option at colons and hyphens, and has no escape for them.
  if (rankfile.find_first_of(":-") != std::string::npos) {
    return fmt::format("--map-by rankfile:file=/dev/fd/3{} 3<{}", rest, shell_word(rankfile));
  }
  return fmt::format("--map-by rankfile:file={}{}", shell_word(rankfile), rest);
}

std::string cpu_list(const Cpus& cpus) {
  return fmt::to_string(fmt::join(cpus, "+"));
}

std::string cpu_mask(const Cpus& cpus) {
  std::vector<unsigned> digits(std::ranges::max(cpus) / 4 + 1);
  for (const unsigned cpu : cpus) digits[cpu / 4] |= 1U << cpu % 4;
  return fmt::format("0x{:x}", fmt::join(digits.rbegin(), digits.rend(), ""));
}

std::string for_each_rank(const Topology& topology, const Bindings& bindings,
                          std::string (*format)(const Cpus&)) {
  std::vector<std::string> items;
  for (const Binding& binding : bindings) {
    Cpus cpus;
    for (const int thread : binding) cpus.push_back(topology.threads[thread].os_index);
    items.push_back(format(cpus));
  }
  return fmt::to_string(fmt::join(items, ","));
}

std::string slurm_binding(const Topology& topology, const Bindings& bindings) {
  return std::ranges::max(sizes_of(bindings)) == 1
             ? "map_cpu:" + for_each_rank(topology, bindings, cpu_list)
             : "mask_cpu:" + for_each_rank(topology, bindings, cpu_mask);
}

}  // namespace

// Slurm's `--exclusive` goes on `salloc`. On `srun`, `--exclusive` and `-c` imply `--exact`, so
// Slurm would choose the step's CPUs and refuse a binding to any others.
std::string launcher_options(const Machine& machine, const Bindings& bindings,
                             const std::string& rankfile) {
  const Topology& topology = machine.topology();
  const std::string file = rankfile.empty() ? "FILE" : rankfile;
  const bool thread_slots = needs_thread_slots(topology, bindings);
  std::string text = fmt::format(
      "  Open MPI 4  mpirun -n {0} {1}\n"
      "  Open MPI 5  mpirun -n {0} {2}\n"
      "  MPICH       mpiexec -n {0} -bind-to user:{3}\n"
      "  Slurm       salloc -N 1 --exclusive srun -N 1 -n {0} --cpu-bind={4}\n"
      "In a batch script, sbatch takes the options of salloc.{5}\n",
      bindings.size(), open_mpi_4_options(file, thread_slots),
      open_mpi_5_options(file, thread_slots), for_each_rank(topology, bindings, cpu_list),
      slurm_binding(topology, bindings), rankfile.empty() ? " -o FILE writes the rankfile." : "");
  if (machine.topology_text().language == TopologyText::Language::synthetic) {
    text +=
        "MPICH and Slurm take the operating system's CPU numbers, which this machine's "
        "description\n"
        "only guesses. The node's own `lstopo node.xml` has them.\n";
  }
  return text;
}

}  // namespace shmsim
