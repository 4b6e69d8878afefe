// What a command has to say, and where each part of it goes.
#pragma once

#include <string>
#include <vector>

#include "shmsim/scenarios/sweep.hpp"

namespace shmsim {

struct Report {
  std::string output;                 ///< For standard output, or the output file.
  std::vector<std::string> notes;     ///< For standard error.
  std::vector<std::string> failures;  ///< For standard error, and exit status 1.
  std::string summary;  ///< For standard error: what people want to know of output for programs.
};

/// The first few cases that failed, and how many did.
std::vector<std::string> failures_of(const std::vector<Result>& results);

/// A table holds its own notes, so only CSV and JSON come with any.
Report report_of(const std::vector<Result>& results, Format format);

/// `simulate` and `run`. Throws InputError before any work starts, or RunError on an interrupt.
Report measure_scenario(const Scenario& scenario, const Registry& registry, Backend backend,
                        const OnProgress& on_progress = {});

}  // namespace shmsim
