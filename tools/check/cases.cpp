#include "shmsim/tools/check/cases.hpp"

#include <algorithm>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/tools/check/check.hpp"
#include "shmsim/tools/check/queue_variants.hpp"

namespace shmsim {
namespace {

/// A synthetic machine with every level of the hierarchy. Each L3 has three cores, since few rank
/// counts are a multiple of three.
std::string deep_machine(int ranks) {
  constexpr int in_socket = 12;
  return fmt::format("synthetic:pack:{} numa:2 l3:2 core:3 pu:1",
                     std::max<std::size_t>(2, divide_up(ranks, in_socket)));
}

template <class Value, class Field>
std::vector<Value> drawn(const Scenario& scenario, std::string_view key, Field field) {
  std::vector<Value> values;
  if (!scenario.given(key)) return values;
  for (const InputValue& item : scenario.values(key)) {
    Case asked;
    find_key(key).assign(asked, item);
    values.push_back(asked.benchmark.*field);
  }
  return values;
}

/// The basic operations that have all the named algorithms. If there are none, the default
/// operation stays and reports the error.
std::vector<std::string> ops_of(const std::vector<std::string>& algorithms,
                                const Registry& registry) {
  std::vector<std::string> ops;
  for (const Op* op : all_ops()) {
    const std::optional<Collective> collective = op->collective();
    const auto has = [&](const std::string& text) {
      const std::string name = lower_case(split(text, ':').front());
      return name == "all" || name == "auto" ||
             (op->is_one_sided() && std::ranges::count(rma::path_names, name) > 0) ||
             (collective &&
              std::ranges::count(registry.algorithms(*collective), name,
                                 [](const Algorithm* one) { return lower_case(one->name); }) > 0);
    };
    if (op->is_basic() && std::ranges::all_of(algorithms, has)) ops.emplace_back(op->name());
  }
  return ops;
}

void fill_in(Scenario& scenario, const Registry& registry) {
  const auto set_default = [&](std::string_view key, std::string_view value) {
    if (!scenario.given(key)) scenario.set_option(key, {std::string(value)});
  };
  set_default("algorithm", "all");
  set_default("ranks", "1,2,3,4,5,8,13,16");
  int ranks = 1;
  for (const InputValue& count : scenario.values("ranks"))
    ranks = std::max(ranks, static_cast<int>(count.number));
  set_default("machine", deep_machine(std::min(ranks, most_checked_ranks)));
  set_default("placement", "core,socket");
  const std::vector<std::string> ops = ops_of(scenario.items("algorithm"), registry);
  if (!scenario.given("op") && !ops.empty()) scenario.set_option("op", ops);
}

bool ranks_suit(const Case& asked, Resolver& resolver) {
  const int least = std::max(asked.benchmark.root + 1, asked.benchmark.op->collective() ? 1 : 2);
  return asked.ranks >= least && asked.ranks == active_ranks(asked.benchmark, asked.ranks) &&
         asked.ranks <= std::ssize(resolver.machine_of(asked)->topology().threads);
}

/// For a non-blocking operation, `all` stands for the library's schedule and the plugins'
/// algorithms. The built-in ones are the same code as in the blocking call.
bool is_checked_as_blocking(const Case& asked, const std::vector<const Algorithm*>& plugged_in) {
  const std::string& name = asked.algorithm.text;
  return asked.one_of_all && asked.benchmark.op->is_nonblocking() && name != "auto" &&
         std::ranges::count(plugged_in, name, &Algorithm::name) == 0;
}

/// Resolves a case without checking that its collective algorithm applies, since that is decided
/// for each call.
ResolvedCase resolve(Case asked, const Registry& registry, Resolver& resolver) {
  asked.ranks = std::min(asked.ranks, active_ranks(asked.benchmark, asked.ranks));
  const std::optional<Collective> collective = asked.benchmark.op->collective();
  if (!collective || lower_case(asked.algorithm.text) == "auto") return resolver.resolve_one(asked);

  const InputValue algorithm = std::exchange(asked.algorithm, {"auto", asked.algorithm.source});
  ResolvedCase resolved = resolver.resolve_one(asked);
  resolved.asked.algorithm = algorithm;
  resolved.asked.benchmark.algorithm = blaming(
      algorithm.source->origin, [&] { return registry.parse(*collective, algorithm.text); });
  return resolved;
}

/// Whether the steps of a composition can run on their groups of ranks. If they cannot and
/// `required` is set, throws InputError.
bool steps_can_run(const ResolvedCase& resolved, bool required) {
  const Choice* choice = resolved.asked.benchmark.choice();
  if (choice == nullptr || !has_steps(*choice->algorithm)) return true;
  try {
    blaming(resolved.asked.algorithm.source->origin, [&] { selection_of(resolved); });
    return true;
  } catch (const InputError&) {
    if (required) throw;
    return false;
  }
}

bool is_one_of(const std::vector<const Algorithm*>& algorithms, const Case& asked) {
  return std::ranges::any_of(algorithms, [&](const Algorithm* algorithm) {
    return algorithm->collective == asked.benchmark.op->collective() &&
           algorithm->name == asked.algorithm.text;
  });
}

struct CaseList {
  /// Adds the scenario's cases for which `wanted` holds.
  void add(const Scenario& scenario, const std::function<bool(const Case&)>& wanted) {
    for (Case& asked : ranks_given ? resolver.cases_of(scenario) : scenario.cases(registry)) {
      if (asked.nodes > 1) throw InputError("--nodes: check runs on one node");
      if (asked.ranks > most_checked_ranks) {
        throw InputError("--ranks: check takes at most {}", most_checked_ranks);
      }
      const bool is_rdma = asked.algorithm.text == name_of(rma::Path::rdma, rma::path_names);
      if ((asked.one_of_all && is_rdma) || !wanted(asked)) continue;
      ResolvedCase resolved = resolve(std::move(asked), registry, resolver);
      if (steps_can_run(resolved, ranks_given)) cases.push_back(std::move(resolved));
    }
  }

  const Registry& registry;
  Resolver& resolver;
  bool ranks_given;
  std::vector<ResolvedCase> cases;
};

/// Adds cases for each design, or for those that the user has set. Besides messages, they have a
/// collective whose ranks wait on shared memory while their queues must make progress.
void add_queue_cases(Scenario scenario, const std::vector<const QueueDesign*>& designs,
                     bool op_given, CaseList& list) {
  std::set<std::string> fixed;
  std::vector<std::string> queues;
  scenario.for_each_value([&](std::string_view key, const InputValue& value) {
    if (key != "set") return;
    fixed.insert(setting_of(value).key);
    if (setting_of(value).key == "queue") queues.push_back(value.text);
  });
  if (queues.empty()) {
    for (const QueueDesign* design : designs)
      queues.push_back("queue=" + std::string(design->name));
  }
  const auto suits = [&](const Case& asked) { return ranks_suit(asked, list.resolver); };
  scenario.set_option("algorithm", {"auto"});
  for (const std::string& queue : queues) {
    scenario.set_option("set", {queue});
    if (!op_given) scenario.set_option("op", {"pingpong,message_rate,alltoall"});
    list.add(scenario, suits);
    if (!op_given) scenario.set_option("op", {"message_rate"});
    const auto library = list.resolver.library_of(scenario.cases(list.registry).front());
    for (const std::vector<std::string>& settings : queue_variants(*library, fixed)) {
      Scenario varied = scenario;
      varied.set_option("set", settings);
      list.add(varied, suits);
    }
  }
}

}  // namespace

CheckCases cases_to_check(Scenario scenario, const Registry& registry, const Additions& plugged_in,
                          Resolver& resolver) {
  CheckCases checked;
  checked.allowed = {drawn<std::size_t>(scenario, "bytes", &Benchmark::bytes),
                     drawn<int>(scenario, "root", &Benchmark::root),
                     drawn<Type>(scenario, "type", &Benchmark::type),
                     drawn<Operator>(scenario, "reduction", &Benchmark::reduction)};
  const AllowedValues& allowed = checked.allowed;
  const bool only_plugins = !scenario.given("algorithm") && !plugged_in.empty();
  const bool ranks_given = scenario.given("ranks");
  const bool op_given = scenario.given("op");
  fill_in(scenario, registry);
  // The case gets the largest size and root that its calls can draw.
  scenario.set_numbers("bytes", {allowed.sizes.empty() ? 0 : std::ranges::max(allowed.sizes)});
  scenario.set_numbers(
      "root",
      {static_cast<std::size_t>(allowed.roots.empty() ? 0 : std::ranges::max(allowed.roots))});
  scenario.set_option("type", {"int8"});
  scenario.set_option("reduction", {"sum"});
  scenario.set_option("verify", {"on"});

  CaseList list{registry, resolver, ranks_given};
  if (!only_plugins) {
    list.add(scenario, [&](const Case& asked) {
      return !is_checked_as_blocking(asked, plugged_in.algorithms) &&
             (ranks_given || ranks_suit(asked, resolver));
    });
  } else {
    list.add(scenario, [&](const Case& asked) {
      return is_one_of(plugged_in.algorithms, asked) &&
             (ranks_given || ranks_suit(asked, resolver));
    });
  }
  if (only_plugins && !plugged_in.queues.empty()) {
    add_queue_cases(scenario, plugged_in.queues, op_given, list);
  }
  checked.cases = std::move(list.cases);
  if (checked.cases.empty()) {
    throw InputError("there is nothing to check{}",
                     only_plugins && plugged_in.queues.empty()
                         ? ": no plugin has an algorithm for that --op"
                         : " on so few ranks; give --ranks");
  }
  return checked;
}

}  // namespace shmsim
