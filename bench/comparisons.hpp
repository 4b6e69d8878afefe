// Each comparison prints a row for each point as it goes, then its summary.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace shmsim::bench {

struct Options {
  bool full = false;
  int rounds = 3;
  std::vector<std::string> ops;  ///< All of them if empty.

  bool includes(std::string_view op) const {
    return ops.empty() || std::ranges::count(ops, op) > 0;
  }
};

void compare_simulation_with_smpi(const Options& options);
void compare_many_ranks_with_few(const Options& options);
void compare_nodes_with_smpi(const Options& options);
void compare_native_with_mpi(const Options& options);
void compare_predictions_with_open_mpi(const Options& options);
void compare_one_sided_with_mpi(const Options& options);
void compare_methods_with_armci(const Options& options);
void compare_preloaded_with_run(const Options& options);
void time_commands(const Options& options);

}  // namespace shmsim::bench
