#include "shmsim/native/plugin_loader.hpp"

#include <algorithm>

#include <dlfcn.h>

#include "shmsim/algorithms/profiles/settings.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::native {
namespace {

Additions contents_of(const Registry& registry) {
  Additions all{.queues = registry.queues()};
  for (std::size_t collective = 0; collective < collective_names.size(); ++collective) {
    all.append({registry.algorithms(static_cast<Collective>(collective))});
  }
  return all;
}

template <class Item>
void erase_each_of(const std::vector<Item>& unwanted, std::vector<Item>& items) {
  std::erase_if(items, [&](const Item& item) { return std::ranges::count(unwanted, item) > 0; });
}

/// Throws InputError if the name could not be given in an option.
void check_name(std::string_view name) {
  if (name.empty() || name.find_first_of(" \t\n,:;/=") != std::string_view::npos ||
      lower_case(name) == "auto" || lower_case(name) == "all") {
    throw InputError(
        "'{}' cannot be a name: those are not auto or all, and have no space or any of , : ; / =",
        name);
  }
}

// These two also try the defaults, whose errors would otherwise fail every command that uses them.

void check_usable(const Algorithm& algorithm, const Registry& registry) {
  check_name(algorithm.name);
  for (const Parameter& parameter : algorithm.parameters) check_name(parameter.name);
  registry.parse(algorithm.collective, algorithm.name);
}

void check_usable(const QueueDesign& design) {
  check_name(design.name);
  if (!is_design_setting(fmt::format("{}.key", design.name))) {
    throw InputError("'{}' cannot name a queue: it has a dot, or names a collective", design.name);
  }
  blaming(fmt::format("the {} queue", design.name), [&] {
    if (design.part_bytes == nullptr) throw InputError("part_bytes is missing");
    for (const Parameter& setting : design.settings) {
      check_name(setting.name);
      using enum Parameter::Kind;
      if (setting.name.find('.') != std::string_view::npos || setting.kind == real ||
          setting.kind == algorithm || setting.kind == text || setting.kind == word_set) {
        throw InputError("{} must be a whole number, a flag or a word, with no dot in its name",
                         setting.name);
      }
    }
    Messaging messaging;
    use_queue(messaging, design);
    check_geometry(messaging);
  });
}

}  // namespace

Additions load_plugin_object(const std::filesystem::path& object, const std::string& name,
                             Registry& registry) {
  const Additions before = contents_of(registry);
  // A name without a slash would be looked up on the loader's search path.
  void* handle = dlopen(std::filesystem::absolute(object).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw InputError("cannot load {}: {}", name, dlerror());
  const auto add_to = reinterpret_cast<void (*)(Registry&)>(dlsym(handle, "shmsim_plugin"));
  if (add_to == nullptr) {
    throw InputError(
        "{} must include <shmsim/scenarios/plugin.hpp>, and define void shmsim_plugin(Registry&) "
        "outside any namespace",
        name);
  }
  blaming(name, [&] { add_to(registry); });

  Additions added = contents_of(registry);
  erase_each_of(before.algorithms, added.algorithms);
  erase_each_of(before.queues, added.queues);
  if (added.empty()) throw InputError("{} adds no algorithm and no queue", name);
  blaming(name, [&] {
    for (const Algorithm* algorithm : added.algorithms) check_usable(*algorithm, registry);
    for (const QueueDesign* design : added.queues) check_usable(*design);
  });
  return added;
}

}  // namespace shmsim::native
