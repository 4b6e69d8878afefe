// `simulate` and `run`: a sweep that resumes, and that can be split and merged.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shmsim/tools/report/report.hpp"
#include "shmsim/tools/simulate/shards.hpp"

namespace shmsim {

struct SweepOptions {
  Backend backend = Backend::simulated;
  /// The file that the report will go to, if any. The journal lies beside it.
  std::filesystem::path output;
  bool resume = true;
  std::optional<Shard> shard;
  std::string plugins;  ///< The digests of those that are loaded.
  OnProgress on_progress;
  /// For notes that cannot wait for the report.
  std::function<void(const std::string&)> on_note = [](const std::string&) {};
};

/// Measures the cases that its journal lacks. The journal goes when the report is delivered, unless
/// it is a shard's or a case has failed. From here on, an interrupt of this process names the
/// journal. Throws InputError before any work starts, or RunError.
Report resume_sweep(const Scenario& scenario, const Registry& registry,
                    const SweepOptions& options);

/// Measures nothing. Each file is a journal, or an output that has one beside it. A case that none
/// of them holds has failed. Throws InputError.
Report merge_sweep(const Scenario& scenario, const Registry& registry, const SweepOptions& options,
                   const std::vector<std::string>& files);

}  // namespace shmsim
