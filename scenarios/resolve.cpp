#include "shmsim/scenarios/resolve.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/format.h>

#include "shmsim/algorithms/profiles/profile_file.hpp"
#include "shmsim/algorithms/queues/catalogue.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/placement.hpp"
#include "shmsim/native/system.hpp"
#include "shmsim/scenarios/jobs.hpp"
#include "shmsim/scenarios/workload.hpp"

namespace shmsim {
namespace {

template <class Cache, class Make>
auto cached(Cache& cache, const typename Cache::key_type& key, Make make) {
  auto& known = cache[key];
  if (!known) known = std::make_shared<std::invoke_result_t<Make>>(make());
  return known;
}

Setting setting_of(const Typed& typed) {
  const std::vector<std::string_view> sides = split(typed.text, '=');
  return {std::string(sides.front()), std::string(sides.back())};
}

/// Those that are model parameters, or those that are not.
struct Settings {
  Settings(const Case& asked, bool of_the_model) {
    for (const Typed& setting : asked.settings) {
      if ((find_parameter(setting_of(setting).key) != nullptr) != of_the_model) continue;
      typed.push_back(setting);
      text += setting.text + ';';
    }
  }

  std::vector<Typed> typed;
  std::string text;
};

/// A machine knows libraries, their overheads and operations by name only.
Machine checked(Machine machine) {
  const auto check = [](std::string_view what, std::string_view name,
                        const std::vector<std::string_view>& choices) {
    if (std::ranges::count(choices, name) == 0) refuse_unknown(what, name, choices);
  };
  for (const auto& [library, overheads] : machine.overheads()) {
    check("library", library, profile_names());
    for (const auto& [key, cycles] : overheads) check("overhead", key, overhead_keys());
  }
  for (const ErrorSeen& seen : machine.errors_seen()) {
    check("library", seen.library, profile_names());
    check("operation", seen.op, {op_names.begin(), op_names.end()});
  }
  return machine;
}

Machine with_parameters(Machine machine, const std::vector<Typed>& settings) {
  for (const Typed& typed : settings) {
    const Setting setting = setting_of(typed);
    blaming(typed.source->origin, [&] {
      const double value = blaming(setting.key, [&] { return parse_number(setting.value); });
      machine.set(*find_parameter(setting.key), value, Origin::user);
    });
  }
  return machine;
}

/// The library would refuse it too, but could suggest only its own settings.
void refuse_misspelt_parameter(const Typed& setting) {
  const std::string key = setting_of(setting).key;
  std::vector<std::string_view> known = tuning_keys();
  std::ranges::copy(parameter_names(), std::back_inserter(known));
  if (const ParameterField* meant = find_parameter(nearest(key, known))) {
    throw InputError("{}: unknown setting '{}'; did you mean the model parameter '{}'?",
                     setting.source->origin, key, meant->name);
  }
}

Library with_settings(const Registry& registry, const Profile& profile,
                      const std::vector<Typed>& typed_settings) {
  std::vector<Setting> settings;
  std::set<std::string_view> origins;
  for (const Typed& typed : typed_settings) {
    settings.push_back(setting_of(typed));
    origins.insert(typed.source->origin);
  }
  try {
    return {registry, profile, settings};
  } catch (const InputError& error) {
    if (settings.empty()) throw;
    std::ranges::for_each(typed_settings, refuse_misspelt_parameter);
    throw InputError("{}: {}", fmt::join(origins, " or "), error.what());
  }
}

std::optional<Choice> choice_of(const Case& asked, const Registry& registry) {
  if (lower_case(asked.algorithm.text) == "auto") return std::nullopt;
  const auto collective = collective_of(asked.benchmark.op);
  if (!collective) {
    throw InputError("{} has no algorithms, so it takes only auto or all, not '{}'",
                     name_of(asked.benchmark.op, op_names), asked.algorithm.text);
  }
  return registry.parse(*collective, asked.algorithm.text);
}

void check_queues(const Library& library, int ranks) {
  constexpr std::size_t max_footprint = 512 * gib;
  const std::size_t footprint = queue_footprint(library.messaging(), ranks);
  if (footprint <= max_footprint) return;
  throw InputError("--set: the {} queues of {} ranks would take {} GiB; the limit is {}",
                   library.messaging().queue, ranks, footprint / gib, max_footprint / gib);
}

void check_memory(const Case& asked) {
  static const std::size_t available = native::available_memory();
  const int ranks = active_ranks(asked.benchmark, asked.ranks);
  std::size_t needed = 0;
  for (int rank = 0; rank < ranks; ++rank) needed += memory_needed(asked.benchmark, rank, ranks, 0);
  if (needed <= available) return;
  throw InputError(
      "--bytes: {} of {} on {} ranks needs {} MiB of real payload, and this host has {} MiB free; "
      "simulate without --verify needs none",
      name_of(asked.benchmark.op, op_names), format_size(asked.benchmark.bytes), asked.ranks,
      needed / mib, available / mib);
}

/// Throws if the algorithm cannot take the case and was asked for by name.
bool applies(const ResolvedCase& resolved) {
  const Case& asked = resolved.asked;
  if (!collective_of(asked.benchmark.op)) return true;
  try {
    selection_of(resolved);
    return true;
  } catch (const InputError& error) {
    if (asked.one_of_all) return false;
    throw InputError("{}: {} (the case has {} ranks and {} bytes)", asked.algorithm.source->origin,
                     error.what(), asked.ranks, asked.benchmark.bytes);
  }
}

}  // namespace

std::vector<ResolvedCase> Resolver::resolve(Scenario scenario) {
  const std::vector<std::string> machines = scenario.items("machine");
  if (backend_ == Backend::native && machines != std::vector<std::string>{"host"}) {
    for (const Case& asked : scenario.cases(registry_)) machine_of(asked);
    note(fmt::format("a native run is on this host, not on {}", fmt::join(machines, " or ")));
    scenario.set_option("machine", {"host"});
  }
  std::vector<ResolvedCase> cases;
  for (Case& asked : scenario.cases(registry_)) {
    ResolvedCase resolved = resolve(std::move(asked));
    if (applies(resolved)) cases.push_back(std::move(resolved));
  }
  return cases;
}

ResolvedCase Resolver::resolve_one(Case asked) {
  asked.one_of_all = false;
  ResolvedCase resolved = resolve(std::move(asked));
  applies(resolved);
  return resolved;
}

void Resolver::define(const std::string& name, Machine machine) {
  machines_[{name, ""}] = std::make_shared<const Machine>(std::move(machine));
}

ResolvedCase Resolver::resolve(Case asked) {
  ResolvedCase resolved{
      .backend = backend_, .machine = machine_of(asked), .library = library_of(asked)};
  resolved.placement = placement_of(asked, resolved.machine->topology());
  validate(asked.benchmark, asked.ranks);
  check_queues(*resolved.library, asked.ranks);
  if (backend_ == Backend::native) check_runs_natively(*resolved.library);
  if (backend_ == Backend::native || asked.benchmark.verify) check_memory(asked);
  asked.benchmark.algorithm =
      blaming(asked.algorithm.source->origin, [&] { return choice_of(asked, registry_); });
  resolved.asked = std::move(asked);
  return resolved;
}

std::shared_ptr<const Machine> Resolver::machine_of(const Case& asked) {
  const Typed& name = asked.machine;
  const auto plain = cached(machines_, {name.text, ""}, [&] {
    return blaming(name.source->origin,
                   [&] { return checked(load_machine(name.text, name.source->directory)); });
  });
  const Settings parameters(asked, true);
  if (backend_ == Backend::native && !parameters.typed.empty()) {
    note("model parameters have no effect on a native run");
  }
  return cached(machines_, {name.text, parameters.text},
                [&] { return with_parameters(*plain, parameters.typed); });
}

std::shared_ptr<const Library> Resolver::library_of(const Case& asked) {
  const Typed& name = asked.library;
  const Settings settings(asked, false);
  return cached(libraries_, {asked.machine.text, {name.text, settings.text}}, [&] {
    Profile profile = blaming(name.source->origin,
                              [&] { return load_profile(name.text, name.source->directory); });
    for (const auto& [key, cycles] : machine_of(asked)->overheads(profile.name)) {
      profile.settings[key] = fmt::format("{}", cycles);
    }
    Library library = with_settings(registry_, profile, settings.typed);
    for (const std::string& text : library.notes()) note(text);
    return library;
  });
}

std::shared_ptr<const Placement> Resolver::placement_of(const Case& asked,
                                                        const Topology& topology) {
  const Typed& policy = asked.placement;
  return cached(placements_, {asked.machine.text, policy.text, asked.ranks}, [&] {
    const bool native = backend_ == Backend::native;
    const bool too_many = !native && asked.ranks > std::ssize(topology.threads);
    const std::string origin =
        fmt::format("{} on {}", too_many ? "--ranks" : policy.source->origin, asked.machine.text);
    return blaming(origin, [&] {
      return place(topology, policy.text, asked.ranks,
                   native ? Oversubscription::wrap : Oversubscription::refuse,
                   policy.source->directory);
    });
  });
}

void Resolver::note(const std::string& text) {
  if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
}

Selection selection_of(const ResolvedCase& resolved) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  Shape shape = shape_of(benchmark, resolved.asked.ranks);
  shape.cma = resolved.library->messaging().cma;
  for (const Location& location : *resolved.placement) {
    shape.span = std::max(shape.span, distance(resolved.placement->front(), location));
  }
  return resolved.library->select(shape, benchmark.algorithm ? &*benchmark.algorithm : nullptr);
}

}  // namespace shmsim
