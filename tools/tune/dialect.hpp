// What a library can be told about its collectives, and how that is written down.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/registry.hpp"
#include "shmsim/tools/tune/assumption.hpp"

namespace shmsim {

/// What runs from a size on, as `Shape::bytes` counts it.
struct Band {
  std::size_t from_bytes = 0;
  std::optional<Choice> choice;  ///< Absent where the library's own choice stays.
};

/// Ascending, and the first is from 0 bytes.
using Bands = std::vector<Band>;

/// Whatever it does not name is left to the library.
struct TuningTable {
  std::string origin;                                ///< What it was tuned for, in one line.
  std::map<Collective, std::map<int, Bands>> bands;  ///< By the number of ranks.
  std::set<Collective> displacing;  ///< Those whose rules replace what the library cannot keep.
  std::vector<std::string> plugins;
  bool between_nodes = false;
  std::vector<Setting> settings;  ///< As the library reads them.
  Assumptions assumed;            ///< Those without which a rule or a setting is wrong.
};

class Dialect {
 public:
  virtual ~Dialect() = default;

  /// Whether the library can be told to run this on so many ranks.
  virtual bool can_name(const Choice& choice, int ranks) const = 0;
  /// Whether rules can leave this choice of the library's own in place. Otherwise it goes before
  /// all rules, unless it is turned off for the whole collective.
  virtual bool can_keep(const Choice& /*usual*/) const { return true; }
  virtual bool tells_sizes_apart(Collective /*collective*/) const { return true; }

  /// Whether a variable may force this on every communicator.
  virtual bool can_force(const Choice& /*choice*/) const { return true; }

  /// What must hold of a program for the library's code of this algorithm to be right.
  virtual Assumptions algorithm_needs(const Choice& /*choice*/) const { return {}; }
  /// What must hold for all ranks of a call to find the same rule.
  virtual Assumptions lookup_needs(Collective /*collective*/) const { return {}; }
  /// Both of the above.
  Assumptions rule_needs(const Choice& choice) const;

  /// What the library must be given for a setting to take effect. Empty if it has no way.
  virtual std::vector<Setting> settings_for(const Setting& setting) const = 0;

  /// Why there is no file to write. Empty if there is one.
  virtual std::string_view why_no_file() const { return {}; }
  virtual std::string write(const TuningTable& /*table*/) const { return {}; }
  /// How to run with the file at `path`, which is quoted for a shell.
  virtual std::string usage(const TuningTable& /*table*/, std::string_view /*path*/) const {
    return {};
  }
};

std::unique_ptr<Dialect> dialect_of(Profile profile);

std::unique_ptr<Dialect> open_mpi_rules(Profile profile);
std::unique_ptr<Dialect> mpich_selection(Profile profile);
std::unique_ptr<Dialect> mvapich_variables(Profile profile);
std::unique_ptr<Dialect> own_table(Profile profile);

/// How the variable that forces an algorithm of the real library calls one of ours.
struct ForeignName {
  std::size_t number;
  std::string_view word;
};

/// Nothing if the real library lacks the algorithm, or if the choice changes a parameter that is
/// not among the `settable`.
std::optional<ForeignName> foreign_name(const Profile& profile, const Choice& choice,
                                        std::initializer_list<std::string_view> settable = {});

/// The bands, with the library's own choice from 2 GiB in a rank's buffer on. Many algorithms count
/// in an `int`, and the libraries' own tables keep such calls from some of them.
Bands up_to_int_max(Bands bands, Collective collective, int ranks);

/// Whether a rank's larger buffer holds a block of the size for each rank.
constexpr bool has_block_for_each_rank(Collective collective) {
  return collective >= Collective::gather && collective <= Collective::alltoall;
}

}  // namespace shmsim
