#include "shmsim/tools/calibrate/unknowns.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/measure.hpp"

namespace shmsim {
namespace {

constexpr int rough_calls = 4;
constexpr double max_overhead_cycles = 1e5;

}  // namespace

Library CandidateModel::tuned(Library library) const {
  if (const auto found = overheads.find(library.name()); found != overheads.end()) {
    for (const auto& [key, cycles] : found->second) library.change(key, cycles);
  }
  return library;
}

double CandidateModel::simulate(const ResolvedCase& resolved, Precision precision) const {
  Benchmark benchmark = resolved.asked.benchmark;
  if (precision == Precision::rough) {
    benchmark.iterations = std::min(rough_calls, benchmark.iterations.value_or(rough_calls));
  }
  return measure_simulated(benchmark, tuned(*resolved.library), resolved.machine->topology(),
                           parameters, *resolved.placement, nullptr, resolved.network.get())
      .latency_us;
}

Unknowns::Unknowns(Machine base, const std::vector<const Library*>& libraries)
    : base_(std::move(base)) {
  for (const ParameterField& field : parameter_fields()) {
    if (&field == &clock_field()) continue;
    all_.push_back(
        {std::string(field.name), "", base_.value(field), field.range.min, field.range.max});
  }
  const std::vector<std::string_view> overheads = overhead_keys();
  for (const Library* library : libraries) {
    if (std::ranges::count(all_, library->name(), &Unknown::library) > 0) continue;
    for (const std::string_view key : overheads) {
      all_.push_back(
          {std::string(key), library->name(), library->value_of(key), 0, max_overhead_cycles});
    }
  }
  pin([](const Unknown& unknown) { return unknown.base <= 0; });
}

Values Unknowns::base_values() const {
  Values values(size());
  std::ranges::transform(all_, values.begin(), &Unknown::base);
  return values;
}

CandidateModel Unknowns::candidate(const Values& values) const {
  CandidateModel candidate{base_.parameters()};
  for (std::size_t index = 0; index < size(); ++index) {
    const Unknown& unknown = all_[index];
    if (unknown.library.empty()) {
      find_parameter(unknown.key)->set(candidate.parameters, values[index]);
    } else {
      candidate.overheads[unknown.library][unknown.key] = values[index];
    }
  }
  return candidate;
}

Machine Unknowns::machine(const Values& values,
                          const std::vector<std::optional<ParameterOrigin>>& origins) const {
  Machine machine = base_;
  machine.set_observed_errors({});
  for (std::size_t index = 0; index < size(); ++index) {
    if (!origins[index]) continue;
    const Unknown& unknown = all_[index];
    const double value = std::clamp(rounded_for_display(values[index]), unknown.min, unknown.max);
    if (unknown.library.empty()) {
      machine.set(*find_parameter(unknown.key), value, *origins[index]);
    } else {
      machine.set_overhead(unknown.library, unknown.key, value);
    }
  }
  return machine;
}

double rounded_for_display(double value) {
  return parse_number(fmt::format("{:.4g}", value));
}

const ParameterField& clock_field() {
  return *find_parameter("clock_ghz");
}

}  // namespace shmsim
