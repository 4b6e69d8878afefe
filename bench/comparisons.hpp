// Each comparison prints a row for each point as it goes, then its summary.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "ratios.hpp"

namespace shmsim::bench {

struct Options {
  bool full = false;
  int rounds = 3;
  std::vector<std::string> ops;  ///< All of them if empty.
  std::string baseline;          ///< Another build of shmsim to time beside this one, if any.
  std::string machine = "host";  ///< Whose tables native runs follow.
  std::vector<std::string> wrappers{"mpicc.openmpi", "mpicc.mpich"};  ///< Of the real libraries.

  bool includes(std::string_view op) const {
    return ops.empty() || std::ranges::count(ops, op) > 0;
  }
};

/// Times one library's simulations and SMPI's.
Ratios speed_against_smpi(const Options& options, const std::string& library);
/// The ratios are of a message's time to simulate on 512 ranks to that on 16.
Ratios growth_with_ranks(const Options& options, const std::string& library);
inline const std::vector<std::string> simulated_libraries{"shmsim", "openmpi-4.1"};

void summarise_full_node(const Options& options);
void compare_simulation_with_smpi(const Options& options);
void compare_many_ranks_with_few(const Options& options);
void compare_nodes_with_smpi(const Options& options);
void compare_native_with_mpi(const Options& options);
void compare_predictions_with_rivals(const Options& options);
void compare_own_choice_with_best(const Options& options);
void compare_one_sided_with_mpi(const Options& options);
void compare_methods_with_armci(const Options& options);
void compare_preloaded_with_run(const Options& options);
void time_commands(const Options& options);

}  // namespace shmsim::bench
