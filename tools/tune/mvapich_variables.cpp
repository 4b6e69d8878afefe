// MVAPICH2's tables are compiled in. A variable can only force one algorithm for a collective.
#include "shmsim/tools/mpi/environment.hpp"
#include "shmsim/tools/tune/rule_format.hpp"

namespace shmsim {
namespace {

class MvapichVariables final : public RuleFormat {
 public:
  explicit MvapichVariables(Profile profile) : profile_(std::move(profile)) {}

  bool can_name(const Choice& choice, int /*ranks*/) const override { return can_force(choice); }

  // With its indexed tables, which are the default, MVAPICH2 ignores MV2_INTRA_BCAST_TUNING. It
  // also mistakes the id of the shared-memory reduce for that of knomial.
  bool can_force(const Choice& choice) const override {
    return foreign_name(profile_, choice) && choice.algorithm->collective != Collective::bcast &&
           choice.algorithm->name != "shm_flat";
  }

  Assumptions algorithm_needs(const Choice& choice) const override {
    if (choice.algorithm->collective != Collective::alltoall) return {};
    // Before it runs a forced algorithm, MVAPICH2 copies the data of an in-place call to a buffer
    // that has no room for gaps in the datatype.
    Assumptions needs{Assumption::no_in_place};
    // `recursive_doubling` runs only on the ranks whose types are predefined. `inplace` reads the
    // send buffer with the receive type.
    const std::string_view name = choice.algorithm->name;
    if (name == "recursive_doubling" || name == "inplace") needs.insert(Assumption::same_datatypes);
    return needs;
  }

  std::vector<Setting> settings_for(const Setting& setting) const override {
    return variables_for(profile_, setting);
  }

  std::string_view why_no_file() const override {
    return "its tables are compiled in, and it reads no tuning file; `list settings` has the "
           "variables that force one algorithm for all sizes";
  }

 private:
  Profile profile_;
};

}  // namespace

std::unique_ptr<RuleFormat> mvapich_variables(Profile profile) {
  return std::make_unique<MvapichVariables>(std::move(profile));
}

}  // namespace shmsim
