// `simulate` and `run`: a sweep that resumes, and that can be split and merged.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/tools/mpi/real_mpi.hpp"
#include "shmsim/tools/report/report.hpp"
#include "shmsim/tools/simulate/shards.hpp"

namespace shmsim {

struct SweepOptions {
  Backend backend = Backend::simulated;
  /// The file that the report will go to, if any. The journal lies beside it.
  std::filesystem::path output;
  bool resume = true;
  std::optional<Shard> shard;
  const RealMpi* mpi = nullptr;  ///< If not null, it times the cases of a native sweep.
  std::string plugins;           ///< The digests of the loaded plugins.
  OnProgress on_progress;
  /// For notes that cannot wait for the report.
  std::function<void(const std::string&)> on_note = [](const std::string&) {};
};

/// Measures the cases that the journal lacks. The journal is deleted once the report is delivered,
/// unless it is a shard's, or some cases failed while others succeeded. After this call, SIGINT and
/// SIGTERM print the journal's path. Throws InputError before any work starts, or RunError.
Report resume_sweep(const Scenario& scenario, const Registry& registry,
                    const SweepOptions& options);

/// Builds the report from journals, and measures nothing. Each file is a journal, or an output that
/// has one beside it. A case that is in no journal counts as failed. Throws InputError.
Report merge_sweep(const Scenario& scenario, const Registry& registry, const SweepOptions& options,
                   const std::vector<std::string>& files);

}  // namespace shmsim
