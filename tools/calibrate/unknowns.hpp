// The variables of a fit: a machine's parameters, and the overheads of libraries on it.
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
  double base = 0;      ///< The starting value, which is also the centre of the prior.
  double min = 0;
  double max = 0;

  /// `KEY`, or `LIBRARY:KEY`.
  std::string name() const { return library.empty() ? key : library + ':' + key; }
};

/// A value for each unknown.
using Values = std::vector<double>;

/// A `rough` simulation times only a few calls. That is enough for slopes, because both ends of a
/// secant have the same error.
enum class Precision : std::uint8_t { rough, fine };

/// Trial values for a machine's parameters and for the overheads of its libraries.
struct CandidateModel {
  MachineParameters parameters;
  std::map<std::string, FittedOverheads> overheads;

  Library tuned(Library library) const;
  /// In microseconds. `Precision::fine` makes as many calls as the case asks for.
  double simulate(const ResolvedCase& resolved, Precision precision) const;
};

class Unknowns {
 public:
  /// Takes every parameter of the machine and every overhead of the libraries, except those that
  /// are zero. It also leaves out the clock frequency, which only scales the overheads.
  Unknowns(Machine base, const std::vector<const Library*>& libraries);

  /// Removes the unknowns for which `is_known` holds, so that they keep their base values.
  template <class Predicate>
  void pin(Predicate is_known) {
    std::erase_if(all_, is_known);
  }

  const Machine& base() const { return base_; }
  std::span<const Unknown> all() const { return all_; }
  std::size_t size() const { return all_.size(); }
  const Unknown& operator[](std::size_t index) const { return all_[index]; }

  Values base_values() const;
  CandidateModel candidate(const Values& values) const;

  /// Returns the base machine with each value that has an origin applied, after rounding. Its
  /// recorded errors are cleared.
  Machine machine(const Values& values,
                  const std::vector<std::optional<ParameterOrigin>>& origins) const;

 private:
  Machine base_;
  std::vector<Unknown> all_;
};

/// Rounds to the four significant digits that a machine file and a summary show.
double rounded_for_display(double value);

/// The parameter `clock_ghz`, which no fit changes.
const ParameterField& clock_field();

}  // namespace shmsim
