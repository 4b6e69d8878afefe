// The selection of algorithms in a real MPI job, where every legal call must get a right result.
//
// The user's table decides. But it may pick a plugin for a call that the plugin was not checked
// for, or have no algorithm that takes the call. shmsim's built-in table then decides instead. That
// depends only on the call's shape, so all ranks agree.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/native/deployed_plugin.hpp"

namespace shmsim::pmpi {

struct LoadedPlugin {
  native::DeployedPlugin deployed;
  Additions additions;
};

/// `name` is a built-in profile, or a file that `tune` wrote. `settings` has `KEY=VALUE` with
/// semicolons between them, where a collective as the key forces its algorithm. Throws InputError.
Library load_library(const Registry& registry, std::string_view name, std::string_view settings,
                     const DecisionTables& tables);

class JobLibrary final : public AbstractLibrary {
 public:
  /// A library that `speaks` says on standard error when it departs from the user's table.
  JobLibrary(Library table, std::vector<LoadedPlugin> plugins, bool speaks);

  Selection select(const Shape& shape, const Choice* asked = nullptr) const override;
  /// The settings for the queues of a communicator.
  Messaging messaging_for(int ranks) const;

  /// The plugins' algorithms and queues that this process has selected so far.
  const std::set<std::string>& plugins_used() const { return plugins_used_; }

 private:
  template <class Item>
  const LoadedPlugin* plugin_with(const Item* item,
                                  std::vector<const Item*> Additions::* list) const;
  const Library& built_in() const;
  void explain_once(std::string_view subject, std::string_view reason) const;

  Library table_;
  std::vector<LoadedPlugin> plugins_;
  bool speaks_;
  mutable std::optional<Library> built_in_;  // Most jobs never need it.
  mutable std::set<std::string_view> explained_;
  mutable std::set<std::string> plugins_used_;
};

}  // namespace shmsim::pmpi
