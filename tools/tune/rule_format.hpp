// The rules by which each MPI library can be told to select collective algorithms, and their file
// formats.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/profiles/tuning_file.hpp"
#include "shmsim/algorithms/registry.hpp"
#include "shmsim/tools/report/report.hpp"

namespace shmsim {

/// A property that a user can promise about a program. It allows rules that are not correct for
/// every legal MPI program. docs/tuning.md says which algorithm needs which, and why.
enum class Assumption : std::uint8_t {
  commutative,
  same_datatypes,
  no_in_place,
  scatter_sendcount
};

inline constexpr std::array<std::string_view, 4> assumption_names{
    "commutative", "same-datatypes", "no-in-place", "scatter-sendcount"};

inline constexpr std::array<std::string_view, 4> assumption_meanings{
    "every reduction has a commutative operation, and a datatype with true lower bound 0",
    "all ranks of a call send and receive with one datatype, not only with one type signature",
    "no gather, allgather, alltoall or reduce_scatter uses MPI_IN_PLACE",
    "all ranks of a scatter pass the root's sendcount and sendtype"};

using Assumptions = std::set<Assumption>;

/// The algorithm to run from a message size upwards. Sizes are counted as in `Shape::bytes`.
struct Band {
  std::size_t from_bytes = 0;
  std::optional<Choice> choice;  ///< Absent where the library keeps its default.
};

/// Sorted by size. The first band starts at 0 bytes.
using Bands = std::vector<Band>;

/// The tuned rules. Calls that no rule covers are left to the baseline, or the library's default.
struct TuningTable {
  std::string origin;                                ///< What it was tuned for, in one line.
  std::map<Collective, std::map<int, Bands>> bands;  ///< By the number of ranks.
  /// Collectives whose default takes precedence over rules, and must therefore be turned off.
  std::set<Collective> displacing;
  std::vector<std::string> plugins;
  std::size_t max_bytes = 0;  ///< The largest size that was tuned.
  bool between_nodes = false;
  std::vector<Setting> settings;  ///< In the form that the library reads.
  Assumptions assumed;            ///< What the rules and settings need to be correct.
  /// The user's own file, which the written one replaces. May be null.
  std::shared_ptr<const TuningFile> baseline;
};

class RuleFormat {
 public:
  virtual ~RuleFormat() = default;

  /// Whether a rule can make the library run this choice on `ranks` ranks.
  virtual bool can_name(const Choice& choice, int ranks) const = 0;
  /// Whether this default of the library can coexist with rules. If not, it takes precedence over
  /// all rules unless it is turned off for the whole collective.
  virtual bool can_keep(const Choice& /*usual*/) const { return true; }
  /// The setting that turns such a default off.
  virtual Setting displacing_setting(Collective /*collective*/) const { return {}; }
  virtual bool tells_sizes_apart(Collective /*collective*/) const { return true; }

  /// Whether a variable may force this choice on every communicator.
  virtual bool can_force(const Choice& /*choice*/) const { return true; }

  /// What a program must satisfy for the library's implementation of this algorithm to be correct.
  virtual Assumptions algorithm_needs(const Choice& /*choice*/) const { return {}; }
  /// What a program must satisfy for all ranks of a call to select the same rule.
  virtual Assumptions lookup_needs(Collective /*collective*/) const { return {}; }
  /// The union of `algorithm_needs` and `lookup_needs`.
  Assumptions rule_needs(const Choice& choice) const;

  /// The variables that give the library this setting. Empty if the library has none for it.
  virtual std::vector<Setting> settings_for(const Setting& setting) const = 0;

  /// The reason why the library has no rules file. Empty if it has one.
  virtual std::string_view why_no_file() const { return {}; }
  virtual std::string write(const TuningTable& /*table*/) const { return {}; }
  /// Whether the file is a profile, which takes the place of the library.
  virtual bool writes_profile() const { return false; }
  /// The settings under which the library follows the table, whose file is at `path`.
  virtual std::vector<Setting> settings_to_load(const TuningTable& table,
                                                const std::string& /*path*/) const {
    return table.settings;
  }
  /// A name for the rules file, if the user gave none.
  virtual std::string_view usual_file_name() const { return {}; }
  /// Instructions for running with the rules file at `path`. The path is already quoted for a
  /// shell.
  virtual std::vector<Instruction> usage(const TuningTable& /*table*/,
                                         std::string_view /*path*/) const {
    return {};
  }
};

std::unique_ptr<RuleFormat> rule_format_of(Profile profile);

std::unique_ptr<RuleFormat> open_mpi_rules(Profile profile);
std::unique_ptr<RuleFormat> mpich_selection(Profile profile);
std::unique_ptr<RuleFormat> mvapich_variables(Profile profile);
std::unique_ptr<RuleFormat> own_table(Profile profile);

/// The conditions that limit a rule of that format to the form of call that the benchmark makes.
/// Other forms keep their existing rules.
std::string_view tuned_form(Collective collective);

/// The number and the name of one of our algorithms in the real library's variable that forces it.
struct ForeignName {
  std::size_t number;
  std::string_view word;
};

/// Returns nothing if the real library lacks the algorithm, or if the choice changes a parameter
/// that is not in `settable`.
std::optional<ForeignName> foreign_name(const Profile& profile, const Choice& choice,
                                        std::initializer_list<std::string_view> settable = {});

/// Ends the bands where a rank's buffer reaches 2 GiB, and leaves larger calls to the library. Many
/// algorithms count in an `int`, and the libraries' own tables avoid some of them for such calls.
Bands up_to_int_max(Bands bands, Collective collective, int ranks);

/// The table's settings without `file_variable`, and with absolute paths to any other files.
std::vector<Setting> settings_beside(const TuningTable& table, std::string_view file_variable);

}  // namespace shmsim
