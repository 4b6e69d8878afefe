#include "shmsim/algorithms/steps.hpp"

#include <algorithm>

namespace shmsim {
namespace {

bool takes_any_group(const Choice& choice) {
  const Algorithm& algorithm = *choice.algorithm;
  if (!algorithm.refuses) return true;
  const std::optional<Refusal> refusal =
      algorithm.refuses({.collective = algorithm.collective, .ranks = 3}, choice.arguments);
  return !refusal || !refusal->fallback.empty();
}

}  // namespace

bool has_steps(const Algorithm& algorithm) {
  return std::ranges::count(algorithm.parameters, Parameter::Kind::algorithm, &Parameter::kind) > 0;
}

std::vector<std::string> plain_algorithms(const Registry& registry, Collective collective) {
  std::vector<std::string> names;
  for (const Algorithm* algorithm : registry.algorithms(collective)) {
    if (!has_steps(*algorithm) && takes_any_group(registry.parse(collective, algorithm->name))) {
      names.emplace_back(algorithm->name);
    }
  }
  return names;
}

}  // namespace shmsim
