// The choices that may compete in a series, as a user would type them.
#pragma once

#include <string>
#include <vector>

#include "shmsim/tools/tune/dialect.hpp"
#include "shmsim/tools/tune/series.hpp"

namespace shmsim {

class Field {
 public:
  /// `named` are the only algorithms to try, unless there are none.
  Field(const Series& series, const Dialect& dialect, std::vector<Choice> named,
        Assumptions assumed);

  /// Whether the library can be made to run the choice itself, and not a fall-back, at that size,
  /// and is then right for every program of which the assumptions hold.
  bool admits(const std::string& choice, std::size_t bytes) const;
  /// Each of these, if it were also assumed, would admit more.
  Assumptions useful_assumptions() const;

  /// Where the search of each algorithm begins.
  std::vector<std::string> starts() const;
  /// What differs from the choice by a notch of one parameter.
  std::vector<std::string> neighbours(const std::string& choice, std::size_t bytes) const;

 private:
  const Registry& registry() const { return series_.library().registry(); }
  Assumptions unmet(const Choice& choice) const;
  Choice parse(const std::string& choice) const;
  Choice changed(const Choice& choice, std::string_view parameter, std::string_view value) const;
  Choice with_plain_steps(Choice choice) const;
  std::vector<std::string> steps_for(const Parameter& step) const;
  std::vector<std::string> notches(const Parameter& parameter, std::size_t now,
                                   std::size_t bytes) const;

  const Series& series_;
  const Dialect& dialect_;
  std::vector<Choice> named_;
  Assumptions assumed_;
};

}  // namespace shmsim
