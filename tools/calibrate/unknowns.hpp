// The variables of a fit: the parameters of one machine or several, and the overheads of libraries.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/overheads.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"
#include "shmsim/tools/calibrate/least_squares.hpp"

namespace shmsim {

/// A parameter of a machine, an overhead, or the common value of a dimensionless factor.
struct Unknown {
  /// Makes the centre of the prior follow the unknown that has the same key and another owner.
  struct Tie {
    std::string owner;
    double value = 0;  ///< While the other unknown has this value, the centre is the base.
  };

  std::string key;
  /// The machine, the library, or the part of a profile. Empty for the machine of a fit of one.
  std::string owner;
  std::optional<std::size_t> machine;  ///< The index of the machine whose parameter it is.
  std::vector<std::string> libraries;  ///< Those whose overhead it is.
  double base = 0;                     ///< The centre of the prior.
  double present = 0;                  ///< Differs from the base for a profile that was fitted.
  double min = 0;
  double max = 0;
  double deviation = prior_deviation;  ///< Of the prior, in the value's logarithm.
  std::optional<Tie> tie;

  /// `KEY`, or `OWNER:KEY`.
  std::string name() const { return owner.empty() ? key : owner + ':' + key; }
};

/// A value for each unknown.
using Values = std::vector<double>;
/// For each unknown, the origin of its new value, or nothing if it keeps its base value.
using Origins = std::vector<std::optional<ParameterOrigin>>;

/// Trial values for a machine's parameters and for the overheads of its libraries.
struct CandidateModel {
  MachineParameters parameters;
  std::map<std::string, FittedOverheads> overheads;

  Library tuned(Library library) const;
};

/// Where fitted overheads are kept. A fit for the profiles has their estimates as its base.
enum class OverheadStore : std::uint8_t { machines, profiles };

class Unknowns {
 public:
  /// Takes every parameter of the machines and every overhead of the libraries, except those that
  /// are zero. It also leaves out the clock and the sizes of pages, which are simply known. With
  /// several machines, libraries that take an overhead from the same file share its unknown.
  Unknowns(std::vector<Machine> bases, const std::vector<const Library*>& libraries,
           OverheadStore store = OverheadStore::machines);

  /// Removes the unknowns for which `is_known` holds, so that they keep their base values.
  template <class Predicate>
  void pin(Predicate is_known) {
    std::erase_if(all_, is_known);
  }

  void set_deviation(std::string_view key, double deviation) {
    for (Unknown& unknown : all_) {
      if (unknown.key == key) unknown.deviation = deviation;
    }
  }

  const std::vector<Machine>& bases() const { return bases_; }
  std::span<const Unknown> all() const { return all_; }
  std::size_t size() const { return all_.size(); }
  const Unknown& operator[](std::size_t index) const { return all_[index]; }
  /// The index of the machine's relative, if that is fitted too.
  std::optional<std::size_t> relative_of(std::size_t machine) const;
  /// The indices of the unknowns on which a library's times on a machine can depend.
  std::vector<std::size_t> affecting(std::size_t machine, const std::string& library) const;

  Values base_values() const;
  /// The values that these machines have, by name, and that the libraries have on them.
  Values values_in(std::span<const Machine> earlier) const;
  CandidateModel candidate(const Values& values, std::size_t machine = 0) const;
  /// One for each machine.
  std::vector<CandidateModel> candidates(const Values& values) const;
  /// The prior and the bounds of each unknown, for a step from these values.
  std::vector<FitVariable> variables(const Values& values) const;
  /// The values after a step, rounded as a file will hold them.
  Values after(Values values, std::span<const double> step) const;

  /// Returns a base machine with each value that has an origin applied. Its recorded errors are
  /// cleared.
  Machine machine(const Values& values, const Origins& origins, std::size_t machine = 0) const;
  /// The profiles' fitted overheads, with those of this fit replaced.
  OverheadTables overhead_tables(const Values& values, const Origins& origins) const;

 private:
  void add_parameters(std::size_t machine);
  void add_overheads(const Library& library);
  void tie_to_relative(std::size_t machine);
  void add_common_factors();
  std::optional<std::size_t> find(std::string_view owner, std::string_view key) const;

  std::vector<Machine> bases_;
  OverheadStore store_;
  std::vector<Unknown> all_;
};

/// Rounds to the four significant digits that a machine file and a summary show.
double rounded_for_display(double value);

/// The parameter `clock_ghz`, which no fit changes.
const ParameterField& clock_field();

}  // namespace shmsim
