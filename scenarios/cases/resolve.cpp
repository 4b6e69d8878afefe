#include "shmsim/scenarios/cases/resolve.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/ranges.h>

#include "shmsim/algorithms/collectives/shared/hierarchy.hpp"
#include "shmsim/algorithms/profiles/profile.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/former_parameters.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/scenarios/benchmarks/convergence.hpp"
#include "shmsim/scenarios/benchmarks/launch.hpp"
#include "shmsim/scenarios/benchmarks/shortcuts.hpp"
#include "shmsim/scenarios/benchmarks/warmup.hpp"
#include "shmsim/scenarios/cases/capacity.hpp"
#include "shmsim/scenarios/cases/op_groups.hpp"
#include "shmsim/scenarios/cases/rank_counts.hpp"
#include "shmsim/sim/network/simgrid_process.hpp"

namespace shmsim {
namespace {

template <class Cache, class Make>
auto cached(Cache& cache, const typename Cache::key_type& key, Make make) {
  auto& known = cache[key];
  if (!known) known = std::make_shared<std::invoke_result_t<Make>>(make());
  return known;
}

/// What a setting changes. A retired parameter changes nothing.
enum class SettingScope : std::uint8_t { machine, topology, network, benchmark, library, retired };

SettingScope scope_of_setting(std::string_view key) {
  if (find_parameter(key) != nullptr) return SettingScope::machine;
  if (find_named(topology_fields(), key) != nullptr) return SettingScope::topology;
  if (is_retired(key)) return SettingScope::retired;
  if (find_named(network_fields(), key) != nullptr) return SettingScope::network;
  return find_named(benchmark_parameters(), key) != nullptr ? SettingScope::benchmark
                                                            : SettingScope::library;
}

/// The settings of a case that have the given scope.
struct ScopedSettings {
  ScopedSettings(const Case& asked, SettingScope scope) {
    for (const InputValue& setting : asked.settings) {
      if (scope_of_setting(setting_of(setting).key) != scope) continue;
      typed.push_back(setting);
      text += setting.text + ';';
    }
  }

  std::vector<InputValue> typed;
  std::string text;
};

/// Checks the names of libraries, overheads and operations in a machine, and the overheads' ranges.
/// The machine's own layer cannot check them, since it knows them only as strings.
void check_libraries(const Machine& machine) {
  const auto check = [](std::string_view what, std::string_view name,
                        const std::vector<std::string_view>& choices) {
    if (std::ranges::count(choices, name) == 0) refuse_unknown(what, name, choices);
  };
  for (const auto& [library, overheads] : machine.overheads()) {
    check("library", library, profile_names());
    for (const auto& overhead : overheads) {
      check("overhead", overhead.first, overhead_keys());
      blaming(overhead.first, [&] { find_setting(overhead.first).check(overhead.second); });
    }
  }
  for (const auto& configured : machine.settings()) {
    check("library", configured.first, profile_names());
  }
  for (const ObservedError& seen : machine.observed_errors()) {
    check("library", seen.library, profile_names());
    // A file of version 1 names an operation.
    if (std::ranges::count(op_names(), seen.group) > 0) continue;
    check("group of operations", seen.group, {op_group_names.begin(), op_group_names.end()});
  }
}

/// Applies the settings to a machine or a network. `fields` is its table of parameters.
template <class Model, class Fields>
Model with_parameters(Model model, Fields fields, const std::vector<InputValue>& settings) {
  for (const InputValue& typed : settings) {
    const Setting setting = setting_of(typed);
    blaming(typed.source->origin, [&] {
      const auto& field = *find_named(fields, setting.key);
      model.set(field, blaming(setting.key, [&] { return field.parse(setting.value); }),
                ParameterOrigin::user);
    });
  }
  return model;
}

Machine with_topology(Machine machine, const std::vector<InputValue>& settings) {
  for (const InputValue& typed : settings) {
    const Setting setting = setting_of(typed);
    const TopologyField& field = *find_named(topology_fields(), setting.key);
    blaming(fmt::format("{}: {}", typed.source->origin, setting.key),
            [&] { machine.change_topology(field, parse_topology_setting(field, setting.value)); });
  }
  return machine;
}

/// Throws if the key is an option, or resembles a model or benchmark parameter. The library would
/// reject it too, but could suggest only its own settings.
void refuse_misspelt_parameter(const InputValue& setting) {
  const std::string key = setting_of(setting).key;
  if (std::ranges::count(key_names(), key) > 0) {
    throw InputError("{0}: {1} is no setting; give --{1}, or in a file put it above [set]",
                     setting.source->origin, key);
  }
  std::vector<std::string_view> known = setting_keys();
  std::ranges::copy(parameter_names(), std::back_inserter(known));
  for (const TopologyField& field : topology_fields()) known.push_back(field.name);
  for (const NetworkField& field : network_fields()) known.push_back(field.name);
  for (const Parameter& parameter : benchmark_parameters()) known.push_back(parameter.name);
  const std::string_view meant = nearest(key, known);
  if (meant.empty() || scope_of_setting(meant) == SettingScope::library) return;
  throw InputError(
      "{}: unknown setting '{}'; did you mean the {} parameter '{}'?", setting.source->origin, key,
      scope_of_setting(meant) == SettingScope::benchmark ? "benchmark" : "model", meant);
}

Library with_settings(const Registry& registry, const Profile& profile, const Source& source,
                      const std::vector<InputValue>& typed_settings) {
  std::vector<Setting> settings;
  std::set<std::string_view> origins;
  for (const InputValue& typed : typed_settings) {
    settings.push_back(setting_of(typed));
    origins.insert(typed.source->origin);
  }
  try {
    return {registry, profile, settings};
  } catch (const InputError& error) {
    // The profile itself may be at fault.
    blaming(source.origin, [&] { return Library(registry, profile); });
    std::ranges::for_each(typed_settings, refuse_misspelt_parameter);
    throw InputError("{}: {}", fmt::join(origins, " or "), error.what());
  }
}

void set_algorithm(Case& asked, const Registry& registry) {
  Benchmark& benchmark = asked.benchmark;
  benchmark.algorithm.reset();
  benchmark.path.reset();
  if (lower_case(asked.algorithm.text) == "auto") return;
  if (benchmark.op->is_one_sided()) {
    benchmark.path = parse_enum<rma::Path>("path", asked.algorithm.text, rma::path_names);
    return;
  }
  const auto collective = asked.benchmark.op->any_collective();
  if (!collective) {
    throw InputError("{} has no algorithms, so it takes only auto or all, not '{}'",
                     asked.benchmark.op->name(), asked.algorithm.text);
  }
  benchmark.algorithm = registry.parse(*collective, asked.algorithm.text);
}

/// Whether too few calls are timed to average over the slots of a ring.
bool times_part_of_a_cycle(const Benchmark& benchmark) {
  const OpGroup group = group_of(*benchmark.op);
  return group != OpGroup::one_sided && group != OpGroup::communicators &&
         benchmark.bytes < short_message_bytes &&
         benchmark.iterations.value_or(slot_return_period) < slot_return_period;
}

int ranks_on_fullest_node(const Placement& placement) {
  return static_cast<int>(
      std::ranges::max(ranks_by_node(placement), {}, &std::vector<int>::size).size());
}

/// Whether the algorithm can run the case. If it cannot and was requested by name, this throws.
bool applies(const ResolvedCase& resolved) {
  const Case& asked = resolved.asked;
  if (asked.benchmark.path == rma::Path::rdma && resolved.backend == Backend::native) {
    if (asked.one_of_all) return false;
    throw InputError("{}: rdma needs a network card, which only `shmsim simulate --nodes 2` has",
                     asked.algorithm.source->origin);
  }
  if (!asked.benchmark.op->collective() && !asked.benchmark.algorithm) return true;
  try {
    const Algorithm& ran = *selection_of(resolved).ran().algorithm;
    if (asked.benchmark.op->is_nonblocking() && !can_be_schedule(ran)) {
      throw InputError("{} takes only algorithms that send messages themselves, and {} does not",
                       asked.benchmark.op->name(), ran.name);
    }
    return true;
  } catch (const InputError& error) {
    if (asked.one_of_all) return false;
    throw InputError("{}: {} (the case has {} ranks and {} bytes)", asked.algorithm.source->origin,
                     error.what(), asked.ranks, asked.benchmark.bytes);
  }
}

}  // namespace

Setting setting_of(const InputValue& typed) {
  return parse_setting(typed.text);
}

bool is_for_library(const InputValue& setting) {
  return scope_of_setting(setting_of(setting).key) == SettingScope::library;
}

std::vector<Case> Resolver::cases_of(const Scenario& scenario) {
  std::vector<Case> cases = scenario.cases(registry_);
  count_all_ranks(cases, scenario, *this);
  check_ranks_placed(cases);
  if (backend_ == Backend::simulated) skip_ranks_without_room(cases, *this, notes_);
  return cases;
}

void Resolver::move_to_host(Scenario& scenario) {
  const std::vector<std::string> names = scenario.items("machine");
  if (names == std::vector<std::string>{"host"}) return;
  std::shared_ptr<const Machine> given;
  for (const Case& asked : scenario.cases(registry_)) given = machine_of(asked);
  scenario.set_option("machine", {"host"});
  Machine host = *machine_of(scenario.cases(registry_).front());
  if (names.size() > 1 || !have_same_shape(given->topology(), host.topology())) {
    return note(fmt::format("a native run is on this host, not on {}", fmt::join(names, " or ")));
  }
  host.set_tables(given->tables());
  define("host", std::move(host));
}

std::vector<ResolvedCase> Resolver::resolve(Scenario scenario) {
  if (backend_ == Backend::native) move_to_host(scenario);
  std::vector<ResolvedCase> cases;
  for (Case& asked : cases_of(scenario)) {
    ResolvedCase resolved = resolve(std::move(asked));
    if (applies(resolved)) cases.push_back(std::move(resolved));
  }
  return cases;
}

ResolvedCase Resolver::resolve_one(Case asked) {
  asked.one_of_all = false;
  if (asked.ranks == all_ranks) throw InputError("the number of ranks is missing");
  ResolvedCase resolved = resolve(std::move(asked));
  applies(resolved);
  return resolved;
}

void Resolver::define(const std::string& name, Machine machine) {
  machines_[{name, ""}] = std::make_shared<const Machine>(std::move(machine));
}

ResolvedCase Resolver::resolve(Case asked) {
  check_size(asked, backend_);
  ResolvedCase resolved{
      .backend = backend_, .machine = machine_of(asked), .library = library_of(asked)};
  resolved.placement = placement_of(asked, resolved.machine->topology());
  attach_network(resolved, asked);
  set_benchmark_parameters(asked);
  validate(asked.benchmark, asked.ranks);
  check_free_cores(asked, resolved);
  check_queues(*resolved.library, ranks_on_fullest_node(*resolved.placement));
  if (backend_ == Backend::native) check_runs_natively(*resolved.library);
  if (backend_ == Backend::native || asked.benchmark.verify) check_memory(asked, backend_);
  blaming(asked.algorithm.source->origin, [&] { set_algorithm(asked, registry_); });
  if (backend_ == Backend::simulated && times_part_of_a_cycle(asked.benchmark)) {
    note(fmt::format(
        "with --iterations below {0}, a short call's time can be off by a quarter, since "
        "it varies over a cycle of {0} calls; give a multiple of {0}, or leave it out",
        slot_return_period));
  }
  resolved.asked = std::move(asked);
  if (resolved.network && !resolved.crosses_nodes()) {
    notes_.add("the ranks that take part in ", std::string(resolved.asked.benchmark.op->name()),
               " share a node; --placement node parts them");
  }
  return resolved;
}

void Resolver::attach_network(ResolvedCase& resolved, const Case& asked) {
  const std::shared_ptr<const Network> network = network_of(asked);
  const int nodes = std::ranges::max(*resolved.placement, {}, &Location::node).node + 1;
  if (nodes < asked.nodes) {
    notes_.add("with ", std::to_string(asked.ranks),
               fmt::format(" ranks placed by {}, not all {} nodes are used; see --placement node "
                           "and --ppn",
                           asked.placement.text, asked.nodes));
  }
  if (int& checked = nodes_checked_[network->name];
      checked < asked.nodes && !network->platform_file.empty()) {
    blaming(asked.network.source->origin, [&] { sim::check_platform(*network, asked.nodes); });
    checked = asked.nodes;
  }
  if (nodes == 1) return;
  sim::require_simgrid();
  const int numa_nodes = resolved.machine->topology().numa_nodes;
  if (network->parameters.card_numa >= numa_nodes) {
    throw InputError("card_numa is {}, but the NUMA nodes of {} are 0 to {}",
                     network->parameters.card_numa, asked.machine.text, numa_nodes - 1);
  }
  resolved.network = network;
}

void Resolver::check_free_cores(const Case& asked, const ResolvedCase& resolved) {
  const std::size_t wanted = value_in(asked.benchmark, streaming_cores);
  if (wanted == 0) return;
  Placement first_node = *resolved.placement;
  std::erase_if(first_node, [](const Location& rank) { return rank.node != 0; });
  const std::size_t free = free_cores(resolved.machine->topology(), first_node, wanted).size();
  if (free < wanted && wanted != streaming_cores.max) {
    throw InputError("--set: streaming_cores is {}, but {} has only {} without a rank", wanted,
                     asked.machine.text, counted(free, "core"));
  }
  if (free == 0) {
    notes_.add("with ", std::to_string(asked.ranks), " ranks, no core is free for streaming_cores");
  }
}

void Resolver::set_benchmark_parameters(Case& asked) {
  const auto own = asked.benchmark.op->parameters();
  for (const InputValue& typed : ScopedSettings(asked, SettingScope::benchmark).typed) {
    const Setting setting = setting_of(typed);
    const Parameter& parameter = *find_named(benchmark_parameters(), setting.key);
    const bool is_all =
        parameter.name == streaming_cores.name && lower_case(setting.value) == "all";
    asked.benchmark.parameters[parameter.name] =
        blaming(fmt::format("{}: {}", typed.source->origin, setting.key),
                [&] { return is_all ? parameter.max : parameter.parse_whole(setting.value); });
    if (find_named(own, parameter.name) == nullptr &&
        find_named(conditions, parameter.name) == nullptr) {
      notes_.add(setting.key + " has no effect on ", std::string(asked.benchmark.op->name()), "");
    }
  }
}

std::shared_ptr<const Network> Resolver::network_of(const Case& asked) {
  const InputValue& name = asked.network;
  const auto plain = cached(networks_, {name.text, ""}, [&] {
    return blaming(name.source->origin,
                   [&] { return load_network(name.text, name.source->directory); });
  });
  const ScopedSettings parameters(asked, SettingScope::network);
  return cached(networks_, {name.text, parameters.text},
                [&] { return with_parameters(*plain, network_fields(), parameters.typed); });
}

std::shared_ptr<const Machine> Resolver::machine_of(const Case& asked) {
  const InputValue& name = asked.machine;
  auto plain = cached(machines_, {name.text, ""}, [&] {
    return blaming(name.source->origin, [&] {
      Machine machine = load_machine(name.text, name.source->directory);
      blaming(name.text, [&] {
        check_libraries(machine);
        if (lower_case(name.text).ends_with(".toml"))
          check_machine_rules(registry_, machine.tables().rules);
      });
      return machine;
    });
  });
  for (const std::string& text : plain->notes()) note(text);
  for (const InputValue& typed : ScopedSettings(asked, SettingScope::retired).typed) {
    const Setting setting = setting_of(typed);
    note(retirement_note(setting.key, setting.value));
  }
  const ScopedSettings parameters(asked, SettingScope::machine);
  const ScopedSettings topology(asked, SettingScope::topology);
  auto changed = cached(machines_, {name.text, topology.text + parameters.text}, [&] {
    return with_parameters(with_topology(*plain, topology.typed), parameter_fields(),
                           parameters.typed);
  });
  if (backend_ == Backend::simulated || changed == plain) return changed;
  note("model parameters have no effect on a native run");
  return plain;
}

std::shared_ptr<const Library> Resolver::library_of(const Case& asked) {
  const InputValue& name = asked.library;
  const ScopedSettings settings(asked, SettingScope::library);
  return cached(libraries_, {asked.machine.text, {name.text, settings.text}}, [&] {
    Profile profile = blaming(name.source->origin,
                              [&] { return load_profile(name.text, name.source->directory); });
    profile.adapt_to(machine_of(asked)->name());
    profile.choose_by(machine_of(asked)->tables().rules);
    profile.fitted_overheads = machine_of(asked)->overheads(profile.name);
    for (const auto& [key, value] : machine_of(asked)->settings(profile.name)) {
      profile.own_settings.insert(profile.own_settings.begin(), {{key, value}, asked.machine.text});
    }
    profile.host_has_xpmem = backend_ == Backend::simulated;
    Library library = with_settings(registry_, profile, *name.source, settings.typed);
    for (const std::string& text : library.notes()) note(text);
    return library;
  });
}

std::shared_ptr<const Placement> Resolver::placement_of(const Case& asked,
                                                        const Topology& topology) {
  const InputValue& policy = asked.placement;
  const std::array counts{asked.ranks, asked.nodes, asked.ranks_per_node,
                          static_cast<int>(topology.threads.size())};
  return cached(placements_, {{asked.machine.text, policy.text}, counts}, [&] {
    ranks_placed_ += asked.ranks;
    check_ranks_placed(ranks_placed_);
    const bool native = backend_ == Backend::native;
    if (is_by_thread(policy.text) && topology.threads.size() == topology.cores.size() &&
        !machine_of(asked)->topology_settings().contains("smt")) {
      notes_.add(
          "hwthread is the same as core on ", asked.machine.text,
          fmt::format(", with one thread a core{}", native ? "" : "; --set smt=2 gives two"));
    }
    const bool too_many = !native && asked.ranks > std::ssize(topology.threads) * asked.nodes;
    const std::string origin =
        too_many ? "--ranks on " + asked.machine.text : placement_origin(asked);
    const std::filesystem::path& directory = policy.source->directory;
    return blaming(origin, [&] {
      if (native)
        return place(topology, policy.text, asked.ranks, Oversubscription::wrap, directory);
      return place(topology, policy.text, asked.ranks, {asked.nodes, asked.ranks_per_node},
                   directory);
    });
  });
}

std::size_t ResolvedCase::queue_bytes() const {
  return queue_footprint(library->messaging(), ranks_on_fullest_node(*placement));
}

bool ResolvedCase::crosses_nodes() const {
  const auto is_elsewhere = [&](const Location& at) { return at.node != placement->front().node; };
  return network &&
         std::any_of(placement->begin(),
                     placement->begin() + active_ranks(asked.benchmark, asked.ranks), is_elsewhere);
}

Selection selection_of(const ResolvedCase& resolved) {
  const Benchmark& benchmark = resolved.asked.benchmark;
  Shape shape = shape_of(benchmark, resolved.asked.ranks);
  shape.cma = resolved.library->messaging().cma;
  shape.xpmem = resolved.library->messaging().xpmem;
  const Spread spread =
      Spread::of(shape.ranks, [&](int rank) { return (*resolved.placement)[rank]; });
  shape.span = spread.span;
  shape.nodes = spread.nodes;
  Selection selection = resolved.library->select(shape, benchmark.choice());
  collectives::check_hierarchy(*resolved.library, selection.ran(), shape, *resolved.placement);
  return selection;
}

ResolvedCase quick_case(ResolvedCase resolved) {
  auto library = std::make_shared<Library>(*resolved.library);
  library->change("calls_until_established", 0);
  open_boxes_sooner(*library);
  resolved.library = std::move(library);

  // The time of a short call depends on its position in a ring, so time enough calls for a full lap
  // of most rings. Where ranks run ahead, calls overlap more and more until a queue is full, which
  // a short run would miss.
  Benchmark& benchmark = resolved.asked.benchmark;
  if (!benchmark.iterations && !ranks_can_run_ahead(benchmark)) {
    const int calls =
        std::clamp(static_cast<int>(128 * kib / std::max(benchmark.bytes, kib)), 4, 16);
    // The mean over many ranks scatters less.
    benchmark.iterations = resolved.asked.ranks >= 64 ? calls / 2 : calls;
    constexpr int most_calls_of_all_ranks = 4096;
    const int lap = lap_of(benchmark, resolved.library->messaging());
    if (lap > calls && lap <= most_calls_of_all_ranks / resolved.asked.ranks) {
      benchmark.iterations = lap;
    }
    // Which ranks are late must vary enough to favour no algorithm.
    if (value_in(benchmark, skew_ns) > 0) benchmark.iterations = 2 * slot_return_period;
  }
  return resolved;
}

}  // namespace shmsim
