#include "shmsim/tools/check/queue_variants.hpp"

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/tools/check/trials.hpp"

namespace shmsim {
namespace {

bool is_valid(const Messaging& messaging) {
  try {
    check_geometry(messaging);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// Halves each capacity for as long as the design accepts that.
std::vector<std::string> least_capacity(Messaging messaging, const std::set<std::string>& fixed) {
  std::vector<std::string> settings;
  for (const auto& [key, field] :
       {std::pair("slots", &Geometry::slots), std::pair("cells", &Geometry::cells),
        std::pair("ring_bytes", &Geometry::ring_bytes)}) {
    if (fixed.contains(key) || messaging.queue->geometry.*field == 0) continue;
    const std::size_t usual = messaging.geometry.*field;
    for (Messaging smaller = messaging; (smaller.geometry.*field /= 2) > 0 && is_valid(smaller);) {
      messaging = smaller;
    }
    const std::size_t least = messaging.geometry.*field;
    if (least < usual) settings.push_back(fmt::format("{}={}", key, least));
  }
  return settings;
}

}  // namespace

std::vector<std::vector<std::string>> queue_variants(const Library& library,
                                                     const std::set<std::string>& fixed) {
  const Messaging& messaging = library.messaging();
  const QueueDesign& design = *messaging.queue;
  std::vector<std::vector<std::string>> variants;
  if (!fixed.contains("rendezvous")) variants.push_back({"rendezvous=pipeline"});
  if (auto least = least_capacity(messaging, fixed); !least.empty()) {
    variants.push_back(std::move(least));
  }
  for (std::size_t index = 0; index < design.settings.size(); ++index) {
    const Parameter& setting = design.settings[index];
    const std::string key = fmt::format("{}.{}", design.name, setting.name);
    if (fixed.contains(key)) continue;
    for (const std::string& value : other_values(library.registry(), setting)) {
      Messaging changed = messaging;
      changed.queue_settings[index] = setting.parse_whole(value);
      if (is_valid(changed)) variants.push_back({fmt::format("{}={}", key, value)});
    }
  }
  return variants;
}

}  // namespace shmsim
