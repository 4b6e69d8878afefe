#include "shmsim/tools/report/ranges.hpp"

#include <algorithm>
#include <vector>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/conditions.hpp"
#include "shmsim/scenarios/cases/op_groups.hpp"

namespace shmsim {
namespace {

constexpr std::array<std::string_view, evidence_names.size()> evidence_reasons{
    "this machine was measured with this library",
    "this machine and this library were measured, but not together",
    "this machine was measured by probes",
    "this library's overheads are estimates",
    "this machine was measured only with other kinds of operation",
    "only two nodes were ever measured together",
    "this machine is known only by a relative or a data sheet",
    "only this machine's topology is known"};

ErrorRange covering(const ErrorRange& a, const ErrorRange& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// Whether the parameters come from `calibrate` on the machine itself. A few values that a user
/// has put under [measured] do not amount to that.
bool was_probed(const Machine& machine) {
  const auto determined = std::ranges::count_if(parameter_fields(), [&](const auto& field) {
    return machine.origin(field) == ParameterOrigin::measured ||
           machine.origin(field) == ParameterOrigin::fitted;
  });
  return machine.has(ParameterOrigin::measured) && 3 * determined >= std::ssize(parameter_fields());
}

/// Finds each respect in which a case lacks evidence. Its range covers the ranges of them all,
/// and the weakest evidence is named.
class EvidenceOfCase {
 public:
  EvidenceOfCase(const ResolvedCase& resolved, const PooledErrors& pooled)
      : resolved_(resolved), machine_(*resolved.machine), pooled_(pooled) {
    const std::string_view group = name_of(group_of(op()), op_group_names);
    const bool altered = has_altered_library(resolved);
    for (const ObservedError& seen : machine_.observed_errors()) {
      if (seen.group != group || !machine_.is_current(seen)) continue;
      group_was_measured_ = true;
      if (!altered && seen.library == resolved.library->name()) own_.push_back(&seen);
    }
    if (own_.empty()) {
      consider_machine();
      consider_library(altered);
    } else {
      consider_own_errors();
    }
    consider_operation();
    consider_conditions();
    if (resolved.crosses_nodes()) consider_network();
  }

  const ExpectedError& expected() const { return expected_; }

 private:
  const Op& op() const { return *resolved_.asked.benchmark.op; }
  int ranks() const { return active_ranks(resolved_.asked.benchmark, resolved_.asked.ranks); }

  void consider(Evidence evidence, const ErrorRange& range, std::string_view reason = {}) {
    expected_.range = covering(expected_.range, range);
    if (evidence < expected_.evidence) return;
    expected_.evidence = evidence;
    expected_.reason = reason.empty() ? name_of(evidence, evidence_reasons) : reason;
  }

  void consider(Evidence evidence, std::string_view reason = {}) {
    consider(evidence, *pooled_[evidence].range, reason);
  }

  /// Rows that are few, fitted, or unlike the case can widen the pooled range, but not narrow it.
  void consider_own_errors() {
    ErrorRange range = *pooled_[Evidence::machine_and_library].range;
    for (const ObservedError* seen : own_) {
      if (seen->held_back && seen->error.rows >= least_rows_of_own_range &&
          ranks() <= seen->error.most_ranks && seen->ops.contains(std::string(op().name()))) {
        return consider(Evidence::machine_and_library, *seen->error.range);
      }
      range = covering(range, *seen->error.range);
    }
    consider(Evidence::machine_and_library, range);
  }

  void consider_machine() {
    const bool calibrated = group_was_measured_ || machine_.calibrated();
    const bool changed =
        !calibrated && machine_.has_own_fit() &&
        (!machine_.observed_errors().empty() || machine_.has(ParameterOrigin::user));
    if (group_was_measured_) {
      consider(Evidence::separately);
    } else if (machine_.calibration() == "uncalibrated") {
      consider(Evidence::topology);
    } else if (changed) {
      consider(Evidence::relative, "this machine's model has changed since it was measured");
    } else if (was_probed(machine_)) {
      consider(Evidence::probes);
      if (ranks() > pooled_[Evidence::probes].most_ranks) {
        consider(Evidence::other_operations, "probes were only checked on fewer ranks");
      }
    } else {
      consider(calibrated ? Evidence::other_operations : Evidence::relative);
    }
  }

  void consider_library(bool altered) {
    const std::string& name = resolved_.library->name();
    // Probes measure the overheads of shmsim's own library. No timing that a profile was fitted to
    // is of one-sided operations, non-blocking collectives or communicators.
    const bool probed = name == profile_names().front() && was_probed(machine_);
    const bool fitted =
        pooled_.measured_libraries.contains(name) && !op().is_one_sided() && !op().is_nonblocking();
    if (op().creates_communicators() || !(probed || fitted)) {
      const bool has_own = was_probed(machine_) && machine_.overheads().contains(name);
      consider(Evidence::unmeasured_library,
               has_own ? "only this library's messages were measured, by probes" : "");
    } else if (altered) {
      consider(Evidence::unmeasured_library, "a setting gives this library's queue or an overhead");
    } else if (!probed) {
      consider(Evidence::separately);
    }
  }

  /// The pooled errors are those of basic operations, so another needs rows of its own.
  void consider_operation() {
    const auto has_op = [&](const ObservedError* seen) {
      return seen->ops.contains(std::string(op().name()));
    };
    if (op().is_basic() || std::ranges::any_of(own_, has_op)) return;
    const std::string_view reason = "this operation was never measured on this machine";
    consider(Evidence::unmeasured_library, reason);
    consider(Evidence::other_operations, reason);
  }

  void consider_conditions() {
    const Benchmark& benchmark = resolved_.asked.benchmark;
    if (value_in(benchmark, skew_ns) > 0) {
      consider(Evidence::other_operations, "no measurement had ranks that arrive late");
    }
    if (resolved_.library->messaging().shared_pages != SharedPages::as_designed) {
      consider(Evidence::topology, "no measurement had its shared pages placed so");
    }
    if (value_in(benchmark, streaming_cores) > 0) {
      consider(Evidence::topology, "no measurement had another job beside it");
    }
  }

  void consider_network() {
    consider(Evidence::several_nodes);
    const Network& network = *resolved_.network;
    const auto by_user = [](const auto& entry) { return entry.second == ParameterOrigin::user; };
    if (network.validation.empty() || std::ranges::any_of(network.origins, by_user)) {
      consider(Evidence::topology, "this network was never measured");
    }
  }

  const ResolvedCase& resolved_;
  const Machine& machine_;
  const PooledErrors& pooled_;
  bool group_was_measured_ = false;        // With any library.
  std::vector<const ObservedError*> own_;  // Of this library, and this group of operations.
  ExpectedError expected_;
};

}  // namespace

bool has_altered_library(const ResolvedCase& resolved) {
  const auto alters = [](const Setting& setting) {
    const std::string key = lower_case(setting.key);
    return key == "queue" || std::ranges::count(overhead_keys(), key) > 0;
  };
  return std::ranges::any_of(resolved.asked.settings, alters, setting_of) ||
         std::ranges::any_of(resolved.library->profile().own_settings, alters,
                             &TypedSetting::setting);
}

ExpectedError expected_error(const ResolvedCase& resolved, const PooledErrors& pooled) {
  return EvidenceOfCase(resolved, pooled).expected();
}

TimeRange range_of(const ResolvedCase& resolved, double time, double given) {
  const auto [low, high] = expected_error(resolved).range;
  const double modelled = std::max(time - given, 0.0);
  return {time + (low - 1) * modelled, time + (high - 1) * modelled};
}

std::optional<TimeRange> range_of(const Result& result) {
  if (result.resolved.backend == Backend::native || !result.measurement) return std::nullopt;
  const bool computation_is_given =
      result.resolved.asked.benchmark.parameters.contains(compute_ns.name);
  return range_of(result.resolved, result.measurement->latency_us,
                  computation_is_given ? result.measurement->compute_us : 0);
}

}  // namespace shmsim
