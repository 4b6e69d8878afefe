// Judges tunings by replaying a whole application under them, so that each call counts by its time.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "shmsim/tools/replay/prediction.hpp"
#include "shmsim/tools/tune/variants.hpp"

namespace shmsim {

/// The rules that a search found under one variant of the settings.
struct Tuning {
  SettingsVariant variant;
  TuningResult found;
  TuningTable table;
};

using Tuner = std::function<Tuning(const SettingsVariant&)>;

class RecordedJob {
 public:
  /// Call `adapt_to` on the scenario first. The recording and the registry must outlive the job.
  /// Throws InputError.
  RecordedJob(const Recording& recorded, const Scenario& scenario, const Registry& registry);

  /// Returns the tuning under which the application is fastest. It is one of `tunings`, whose first
  /// has the default settings, or one that `tune` made from them. If a replay fails, it is the best
  /// until then.
  Tuning choose(const std::vector<Tuning>& tunings, const RuleFormat& rule_format,
                const Tuner& tune);

  /// Ends the report with the application's total by default and under the chosen tuning.
  void add_gain_to(Report& report, Format format) const;

 private:
  /// The application at each machine and placement.
  struct Replays {
    std::vector<ResolvedCase> cases;
    std::vector<Prediction> predictions;
  };

  Replays replay(const std::vector<Setting>& settings, const std::string& profile = {}) const;
  Replays replay(const Tuning& tuning, const RuleFormat& rule_format) const;
  void improve(Tuning& best, std::span<const Tuning> others, const RuleFormat& rule_format,
               const Tuner& tune);
  Grid totals() const;
  std::string verdict() const;

  const Recording& recorded_;
  const Registry& registry_;
  int workers_;
  std::vector<Case> configs_;  // They have no settings of the library.
  Replays usual_;
  Replays tuned_;
  std::string trials_;  // A line for each tuning that was replayed after the first.
  std::string failure_;
};

}  // namespace shmsim
