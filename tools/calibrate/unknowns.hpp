// The numbers that a fit may change: a machine's parameters, and libraries' overheads on it.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {

struct Unknown {
  std::string key;
  std::string library;  ///< Empty for a parameter of the machine.
  double base = 0;      ///< Where the fit starts, and stays unless the data say otherwise.
  double min = 0;
  double max = 0;

  /// `KEY`, or `LIBRARY:KEY`.
  std::string name() const { return library.empty() ? key : library + ':' + key; }
};

/// One for each unknown.
using Values = std::vector<double>;

/// Slopes need only a few calls, because both ends of a secant share the error.
enum class Precision : std::uint8_t { rough, fine };

/// A machine under trial, with the overheads of its libraries.
struct Candidate {
  Parameters parameters;
  std::map<std::string, std::vector<Setting>> overheads;

  Library tuned(Library library) const;
  /// In microseconds. `Precision::fine` makes as many calls as the case asks for.
  double simulate(const ResolvedCase& resolved, Precision precision) const;
};

class Unknowns {
 public:
  /// Every parameter of the machine and every overhead of the libraries, except those that are zero
  /// and the clock, which only scales the overheads.
  Unknowns(Machine base, const std::vector<const Library*>& libraries);

  /// Those for which `is_known` holds keep their base values.
  template <class Predicate>
  void pin(Predicate is_known) {
    std::erase_if(all_, is_known);
  }

  const Machine& base() const { return base_; }
  std::span<const Unknown> all() const { return all_; }
  std::size_t size() const { return all_.size(); }
  const Unknown& operator[](std::size_t index) const { return all_[index]; }

  Values base_values() const;
  Candidate candidate(const Values& values) const;

  /// The base with the values that have an origin, rounded, and with no errors seen yet.
  Machine machine(const Values& values, const std::vector<std::optional<Origin>>& origins) const;

 private:
  Machine base_;
  std::vector<Unknown> all_;
};

/// To the four digits that a machine file and a summary show.
double rounded_for_people(double value);

/// The parameter that no fit changes.
const ParameterField& clock_field();

}  // namespace shmsim
