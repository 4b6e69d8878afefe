// The candidates of a series: the algorithms and parameter values that the search may try. Each is
// a string, as a user would type it.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/tune/rule_format.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

class Candidates {
 public:
  /// If `named` is not empty, only those algorithms are tried.
  Candidates(const Series& series, const RuleFormat& rule_format, std::vector<Choice> named,
             Assumptions assumed);

  /// Whether the library can be made to run the choice at that size without a fall-back. The choice
  /// must also be correct for every program that satisfies the assumptions.
  bool admits(const std::string& choice, std::size_t bytes) const;
  /// False for a composition, if the ranks form no groups.
  bool suits_levels(const std::string& choice) const;
  /// The assumptions that would each admit more candidates, if added to the current ones.
  Assumptions useful_assumptions() const;

  /// How many choices a search without pruning could reach at that size.
  std::size_t count(std::size_t bytes) const;

  /// The starting points of the parameter search, at least one for each algorithm.
  std::vector<std::string> starts() const;
  /// The choices that differ from this one by one step in one parameter.
  std::vector<std::string> neighbours(const std::string& choice, std::size_t bytes) const;

 private:
  const Registry& registry() const { return series_.library().registry(); }
  Assumptions unmet(const Choice& choice) const;
  Choice parse(const std::string& choice) const;
  Choice changed(const Choice& choice, std::string_view parameter, std::string_view value) const;
  Choice with_plain_steps(Choice choice) const;
  std::vector<std::string> steps_for(const Parameter& step) const;
  std::vector<std::string> neighbouring_values(const Parameter& parameter, std::size_t now,
                                               std::size_t bytes) const;

  const Series& series_;
  const RuleFormat& rule_format_;
  std::vector<Choice> named_;
  Assumptions assumed_;
};

}  // namespace shmsim
