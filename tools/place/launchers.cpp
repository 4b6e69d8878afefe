#include "shmsim/tools/place/launchers.hpp"

#include <algorithm>

#include <fmt/ranges.h>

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
Deployment deployment_of(const Machine& machine, const Bindings& bindings,
                         const std::string& rankfile) {
  const Topology& topology = machine.topology();
  const bool thread_slots = needs_thread_slots(topology, bindings);
  const std::size_t ranks = bindings.size();
  Deployment deployment{.file_name = rankfile};
  deployment.instructions = {
      {"Open MPI 4",
       fmt::format("mpirun -n {} {}", ranks, open_mpi_4_options(rankfile, thread_slots))},
      {"Open MPI 5",
       fmt::format("mpirun -n {} {}", ranks, open_mpi_5_options(rankfile, thread_slots))},
      {"MPICH", fmt::format("mpiexec -n {} -bind-to user:{}", ranks,
                            for_each_rank(topology, bindings, cpu_list))},
      {"Slurm", fmt::format("salloc -N 1 --exclusive srun -N 1 -n {} --cpu-bind={}", ranks,
                            slurm_binding(topology, bindings))}};
  deployment.remarks = "In a batch script, sbatch takes the options of salloc.\n";
  if (machine.topology_text().language == TopologyText::Language::synthetic) {
    deployment.remarks +=
        "MPICH and Slurm take the operating system's CPU numbers, which this machine's "
        "description\n"
        "only guesses. The node's own `lstopo node.xml` has them.\n";
  }
  return deployment;
}

std::string launcher_options(const Machine& machine, const Bindings& bindings,
                             const std::string& rankfile) {
  Deployment deployment = deployment_of(machine, bindings, rankfile.empty() ? "FILE" : rankfile);
  std::string text;
  for (const auto& [launcher, command] : deployment.instructions) {
    text += fmt::format("  {:<10}  {}\n", launcher, command);
  }
  std::string& remarks = deployment.remarks;
  if (rankfile.empty()) remarks.insert(remarks.find('\n'), " -o FILE writes the rankfile.");
  return text + remarks;
}

}  // namespace shmsim
