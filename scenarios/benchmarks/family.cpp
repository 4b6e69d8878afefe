#include "shmsim/scenarios/benchmarks/family.hpp"

#include <algorithm>
#include <cctype>

#include "shmsim/base/text.hpp"

namespace shmsim {

std::vector<const Parameter*> workload_parameters() {
  std::vector<const Parameter*> all;
  for (std::size_t op = 0; op < op_names.size(); ++op) {
    for (const Parameter& parameter : family_of(static_cast<Op>(op)).parameters()) {
      if (std::ranges::count(all, parameter.name, &Parameter::name) == 0) all.push_back(&parameter);
    }
  }
  return all;
}

const Parameter* find_workload_parameter(std::string_view name) {
  const std::vector<const Parameter*> all = workload_parameters();
  const auto found = std::ranges::find(all, name, &Parameter::name);
  return found != all.end() ? *found : nullptr;
}

std::size_t parse_workload_value(const Parameter& parameter, std::string_view text) {
  if (parameter.kind == Parameter::Kind::word) {
    return parse_choice("value", text, split(parameter.words, '|'));
  }
  const bool has_unit = !text.empty() && std::isalpha(static_cast<unsigned char>(text.back())) != 0;
  return parse_integer(has_unit ? std::to_string(parse_size(text)) : text,
                       static_cast<std::int64_t>(parameter.min),
                       static_cast<std::int64_t>(parameter.max));
}

std::size_t value_in(const Benchmark& benchmark, const Parameter& parameter) {
  const auto given = benchmark.settings.find(parameter.name);
  return given != benchmark.settings.end() ? given->second
                                           : parse_workload_value(parameter, parameter.preset);
}

}  // namespace shmsim
