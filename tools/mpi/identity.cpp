#include "shmsim/tools/mpi/identity.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/paths.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/native/doctor.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/trace/recording/library_version.hpp"

namespace shmsim {
namespace {

/// A control variable of MPI_T.
struct ControlValue {
  std::string text;
  std::string word;  ///< The name of the value, if it is one of an enumeration.
};
using ControlVariables = std::map<std::string, ControlValue, std::less<>>;

ControlVariables control_variables_in(const DriverOutput& description) {
  ControlVariables variables;
  for (const std::string& line : description.lines("variable")) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (fields.size() < 2) continue;
    variables[std::string(fields[0])] = {std::string(fields[1]),
                                         std::string(fields.size() > 2 ? fields[2] : "")};
  }
  return variables;
}

std::string profile_of(const DriverOutput& description, const std::string& version,
                       const ControlVariables& variables) {
  constexpr double priority_of_tuned = 30;
  for (const std::string_view component : {"xhc", "acoll"}) {
    const auto priority = variables.find(fmt::format("coll_{}_priority", component));
    if (priority != variables.end() && parse_number(priority->second.text) > priority_of_tuned) {
      return fmt::format("openmpi-{}", component);
    }
  }
  const bool over_ucx =
      description.text.find("select: component ucx selected") != std::string::npos;
  return recording::nearest_profile(version, over_ucx ? "ucx" : "");
}

/// Open MPI has the variables of only those components that its configuration selects.
void check_components(MpiIdentity& identity, const ControlVariables& variables) {
  if (!variables.contains("coll_base_verbose")) return;
  const bool has_own_collectives =
      identity.profile.ends_with("-xhc") || identity.profile.ends_with("-acoll");
  if (!has_own_collectives && !variables.contains("coll_tuned_priority")) {
    throw InputError(
        "{} runs without its component tuned, whose algorithms shmsim would force and predict; see "
        "the variable coll, as in OMPI_MCA_coll",
        identity.name);
  }
  if (!identity.profile.ends_with("-ucx") && !variables.contains("btl_vader_eager_limit") &&
      !variables.contains("btl_sm_eager_limit")) {
    identity.notes.emplace_back(
        "the library's variable btl leaves out shared memory, which all predictions assume");
  }
}

/// The value as a user would type it. Empty for a number whose meaning the library does not tell.
std::string typed_value(const Variable& variable, const ControlValue& value) {
  const auto takes = [&](std::string_view word) {
    return std::ranges::count(variable.words, word, &Variable::Word::typed) > 0;
  };
  if (takes(value.word)) return value.word;
  return variable.words.empty() || variable.numbered || takes("SIZE") ? value.text : "";
}

/// Whether the library reads the variable, which may depend on another.
bool is_in_force(const Variable& variable, const ControlVariables& variables) {
  if (variable.needs.empty()) return true;
  const Setting needed = parse_setting(variable.needs);
  const auto found = variables.find(needed.key);
  return found != variables.end() && found->second.text == needed.value;
}

/// Collects the values by which a library differs from its profile.
class Differences {
 public:
  Differences(MpiIdentity& identity, const Registry& registry)
      : identity_(identity), registry_(registry), plain_(registry, identity.profile) {}

  void add_control_variables(const ControlVariables& variables) {
    for (const auto& [name, variable] : plain_.profile().variables) {
      const auto found = variables.find(name);
      if (found == variables.end() || !is_in_force(variable, variables)) continue;
      // The other variables already have the values of these files.
      if (variable.file == Variable::File::mca_params) continue;
      Setting setting{name, typed_value(variable, found->second)};
      if (setting.value.empty()) continue;
      setting.value = with_paths_from(std::filesystem::current_path(), setting);
      const std::optional<Library> changed = with(setting);
      if (!changed) continue;
      const bool is_forcing = !variable.needs.empty() && found->second.text != "0";
      if (is_forcing || changed->tuning_file() || changed->settings() != plain_.settings())
        add(setting);
      if (is_forcing) add(parse_setting(variable.needs));
    }
  }

  /// UCX tells MPI_T nothing, and MPICH does not name its enumerations' values.
  void add_environment(const ControlVariables& variables) {
    for (const auto& [name, variable] : plain_.profile().variables) {
      const Setting setting{name, environment(name.c_str())};
      const bool is_told =
          variables.contains(name) && !typed_value(variable, variables.at(name)).empty();
      if (!setting.value.empty() && !is_told && with(setting)) add(setting);
    }
  }

  void add_limits_of_host() {
    const native::Diagnosis host = native::diagnose(plain_.messaging(), 2);
    if (plain_.messaging().cma && !host.cma_refusal.empty()) add({"cma", "off"});
    if (plain_.messaging().xpmem && !host.has_xpmem) add({"xpmem", "off"});
  }

 private:
  void add(const Setting& setting) { identity_.settings[setting.key] = setting.value; }

  std::optional<Library> with(const Setting& setting) const {
    try {
      return Library(registry_, plain_.profile(), {setting});
    } catch (const InputError& error) {
      identity_.notes.push_back(fmt::format("the library has {}={}, which is not simulated: {}",
                                            setting.key, setting.value, error.what()));
      return std::nullopt;
    }
  }

  MpiIdentity& identity_;
  const Registry& registry_;
  Library plain_;
};

}  // namespace

DriverOutput describe_library(const Driver& driver) {
  const Topology host = parse_topology(describe_host());
  const Placement two = place(host, "core", 2, Oversubscription::wrap);
  // Open MPI says which of its message layers it has chosen only in this way.
  return driver.launch({"export OMPI_MCA_pml_base_verbose=10;", affinities_of(host, two)},
                       "describe");
}

MpiIdentity identity_in(const DriverOutput& description, const Registry& registry) {
  const std::string version = fmt::to_string(fmt::join(description.lines("version"), "\n"));
  if (version.empty()) {
    throw RunError("the library did not give its version. The job {}, and said:\n{}",
                   description.ending, description.foreign_text());
  }
  const ControlVariables variables = control_variables_in(description);
  MpiIdentity identity{recording::name_and_version(version),
                       profile_of(description, version, variables)};
  check_components(identity, variables);
  Differences differences(identity, registry);
  differences.add_control_variables(variables);
  differences.add_environment(variables);
  differences.add_limits_of_host();
  return identity;
}

}  // namespace shmsim
