#include "job_library.hpp"

#include <algorithm>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::pmpi {
namespace {

/// Why the plugin must not take such a call, or an empty string if it may.
std::string gap_in_checks(const LoadedPlugin& plugin, int ranks, std::size_t bytes) {
  const auto& [file, coverage, digest] = plugin.deployed;
  if (coverage && !coverage->ranks.contains(ranks)) {
    return fmt::format("{} was deployed without {} among its --ranks", file.string(), ranks);
  }
  if (coverage && bytes > coverage->max_bytes) {
    return fmt::format("{} was deployed with --max-bytes {}", file.string(),
                       format_size(coverage->max_bytes));
  }
  return {};
}

}  // namespace

Library load_library(const Registry& registry, std::string_view name, std::string_view settings,
                     const DecisionTables& tables) {
  Profile profile = load_profile(name);
  profile.host_has_xpmem = false;
  profile.choose_by(tables.rules);
  std::vector<Setting> others;
  for (const std::string_view text : split(settings, ';')) {
    if (text.empty()) continue;
    if (text.find('=') == std::string_view::npos) throw InputError("'{}' is not KEY=VALUE", text);
    const Setting setting = parse_setting(text);
    if (std::ranges::count(collective_names, setting.key) == 0) {
      others.push_back(setting);
      continue;
    }
    // Only a profile's own settings can force an algorithm.
    std::erase_if(profile.own_settings,
                  [&](const TypedSetting& own) { return own.setting.key == setting.key; });
    profile.own_settings.push_back({setting, std::string(text)});
  }
  Library library(registry, std::move(profile), others);
  if (library.messaging().xpmem) throw InputError("{} needs XPMEM, which is only simulated", name);
  return library;
}

JobLibrary::JobLibrary(Library table, std::vector<LoadedPlugin> plugins, bool speaks)
    : AbstractLibrary(table),
      table_(std::move(table)),
      plugins_(std::move(plugins)),
      speaks_(speaks) {}

template <class Item>
const LoadedPlugin* JobLibrary::plugin_with(const Item* item,
                                            std::vector<const Item*> Additions::* list) const {
  for (const LoadedPlugin& plugin : plugins_) {
    if (std::ranges::count(plugin.additions.*list, item) > 0) return &plugin;
  }
  return nullptr;
}

Selection JobLibrary::select(const Shape& shape, const Choice* asked) const {
  const std::string_view collective = name_of(shape.collective, collective_names);
  std::string obstacle;
  try {
    Selection selection = table_.select(shape, asked);
    const LoadedPlugin* plugin = plugin_with(selection.ran().algorithm, &Additions::algorithms);
    if (plugin == nullptr) return selection;
    const std::size_t blocks = scatters_result(shape.collective) ? shape.ranks : 1;
    obstacle = gap_in_checks(*plugin, shape.ranks, shape.bytes / blocks);
    if (obstacle.empty()) {
      plugins_used_.insert(fmt::format("{} {}", collective, selection.ran().text()));
      return selection;
    }
  } catch (const InputError& error) {
    obstacle = error.what();
  }
  explain_once(collective, obstacle);
  return built_in().select(shape);
}

Messaging JobLibrary::messaging_for(int ranks) const {
  Messaging own = messaging();
  const LoadedPlugin* plugin = plugin_with(own.queue, &Additions::queues);
  if (plugin == nullptr) return own;
  if (const std::string gap = gap_in_checks(*plugin, ranks, 0); gap.empty()) {
    plugins_used_.insert(fmt::format("queue {}", own.queue->name));
  } else {
    explain_once("queue", gap);
    use_queue(own, *built_in().messaging().queue);
  }
  return own;
}

const Library& JobLibrary::built_in() const {
  if (!built_in_) built_in_.emplace(registry(), profile_names().front());
  return *built_in_;
}

void JobLibrary::explain_once(std::string_view subject, std::string_view reason) const {
  if (!speaks_ || !explained_.insert(subject).second) return;
  fmt::print(stderr, "shmsim: a built-in {} steps in, since {}\n", subject, reason);
}

}  // namespace shmsim::pmpi
