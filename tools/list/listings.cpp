#include "shmsim/tools/list/listings.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/models/machine/pooled_errors.hpp"
#include "shmsim/native/doctor.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"
#include "shmsim/scenarios/cases/rank_counts.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"

namespace shmsim {
namespace {

template <class... Texts>
void add_row(Grid& grid, const Texts&... texts) {
  grid.rows.push_back({GridValue{std::string(texts)}...});
}

/// One case for each combination of the listing's options.
std::vector<Case> cases_of(Scenario scenario, const Registry& registry) {
  scenario.set_numbers("bytes", {0});
  return scenario.cases(registry);
}

Case only_case(const Scenario& scenario, const Registry& registry) {
  const std::vector<Case> cases = cases_of(scenario, registry);
  if (cases.size() > 1) throw InputError("each option takes one value here, not a list");
  return cases.front();
}

/// Without `--machine`, returns one case for each preset and one for the host.
std::vector<Case> machine_cases(Scenario scenario, const Registry& registry) {
  if (!scenario.given("machine")) {
    scenario.set_option("machine", {fmt::format("{},host", fmt::join(preset_names(), ","))});
  }
  return cases_of(std::move(scenario), registry);
}

Grid machines(const Scenario& scenario, const Registry& registry) {
  Resolver resolver(registry, Backend::simulated);
  Grid grid{{"machine", "topology", "calibration", "description", "relative", "evidence"}};
  for (const Case& asked : machine_cases(scenario, registry)) {
    const auto machine = resolver.machine_of(asked);
    add_row(grid, asked.machine.text, summary(machine->topology()), machine->calibration(),
            machine->description(), machine->relative(), machine->evidence());
  }
  return grid;
}

Grid errors(const Scenario& scenario, const Registry& registry) {
  Resolver resolver(registry, Backend::simulated);
  Grid grid{{"machine", "library", "op", "kind", "rows", "median_pct", "p90_pct", "low", "high",
             "status"}};
  const auto add = [&](std::vector<GridValue> row, const ErrorSummary& error, std::string status) {
    row.insert(row.end(), {std::int64_t{error.rows}, error.median_pct, error.p90_pct,
                           error.range ? error.range->low : GridValue{},
                           error.range ? error.range->high : GridValue{}, std::move(status)});
    grid.rows.push_back(std::move(row));
  };
  for (const Case& asked : machine_cases(scenario, registry)) {
    const auto machine = resolver.machine_of(asked);
    for (const ObservedError& seen : machine->observed_errors()) {
      const std::string unused = seen.error.range ? "the machine has changed" : "it has no range";
      add({asked.machine.text, seen.library, seen.group, seen.held_back ? "held back" : "fitted"},
          seen.error, machine->is_current(seen) ? "current" : unused);
    }
  }
  if (scenario.given("machine")) return grid;
  for (std::size_t kind = 0; kind < evidence_names.size(); ++kind) {
    add({"all", "all", "all", std::string(evidence_names[kind])}, pooled_errors().errors[kind],
        "pooled");
  }
  return grid;
}

Grid libraries(const Scenario& /*scenario*/, const Registry& registry) {
  Grid grid{{"library", "queue", "summary"}};
  for (const std::string_view name : profile_names()) {
    const Library library(registry, name);
    add_row(grid, name, library.messaging().queue->name, library.summary());
  }
  return grid;
}

Grid ops(const Scenario& /*scenario*/, const Registry& /*registry*/) {
  Grid grid{{"op", "bytes"}};
  for (const Op* op : all_ops()) add_row(grid, op->name(), op->bytes_help());
  return grid;
}

std::string describe(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::word) {
    return fmt::format("{} ({})", parameter.help, parameter.words);
  }
  return std::string(parameter.help);
}

/// CSV and JSON have one row for each algorithm. A table adds a row for each of its parameters.
std::vector<std::string> basic_op_names() {
  std::vector<std::string> names;
  for (const Op* op : all_ops()) {
    if (op->is_basic()) names.emplace_back(op->name());
  }
  return names;
}

Grid algorithms(const Scenario& scenario, const Registry& registry) {
  const bool for_people = scenario.controls().format == Format::table;
  Scenario listed = scenario;
  if (!scenario.given("op")) listed.set_option("op", basic_op_names());
  Grid grid{{"op", "algorithm", "summary"}};
  if (!for_people) grid.header.emplace_back("parameters");
  for (const Case& asked : cases_of(listed, registry)) {
    for (std::size_t path = 0; asked.benchmark.op->is_one_sided() && path < rma::path_names.size();
         ++path) {
      add_row(grid, asked.benchmark.op->name(), rma::path_names[path], rma::path_summaries[path]);
      if (!for_people) grid.rows.back().emplace_back(std::string());
    }
    if (!asked.benchmark.op->any_collective()) continue;
    for (const Algorithm* algorithm : algorithms_of(*asked.benchmark.op, registry)) {
      add_row(grid, asked.benchmark.op->name(), algorithm->name, algorithm->summary);
      std::string defaults;
      for (const Parameter& parameter : algorithm->parameters) {
        const std::string argument = fmt::format(":{}={}", parameter.name, parameter.preset);
        if (for_people) add_row(grid, "", "  " + argument, "  " + describe(parameter));
        defaults += argument;
      }
      if (!for_people) grid.rows.back().emplace_back(defaults.erase(0, 1));
    }
  }
  return grid;
}

Grid queues(const Scenario& /*scenario*/, const Registry& registry) {
  Grid grid{{"queue", "summary"}};
  for (const QueueDesign* design : registry.queues()) add_row(grid, design->name, design->summary);
  return grid;
}

Grid placements(const Scenario& /*scenario*/, const Registry& /*registry*/) {
  Grid grid{{"placement", "summary"}};
  for (const auto& [form, help] : placement_forms) add_row(grid, form, help);
  return grid;
}

Grid settings(const Scenario& scenario, const Registry& registry) {
  const auto library =
      Resolver(registry, Backend::simulated).library_of(only_case(scenario, registry));
  Grid grid{{"setting", "value", "summary"}};
  for (const auto& [key, value, help] : library->settings()) add_row(grid, key, value, help);
  for (const Parameter& parameter : benchmark_parameters()) {
    add_row(grid, parameter.name, parameter.preset, describe(parameter));
  }
  return grid;
}

Grid parameters(const Scenario& scenario, const Registry& registry) {
  const auto machine =
      Resolver(registry, Backend::simulated).machine_of(only_case(scenario, registry));
  Grid grid{{"parameter", "value", "origin", "summary"}};
  for (const ParameterField& field : parameter_fields()) {
    add_row(grid, field.name, "", name_of(machine->origin(field), origin_names), field.help);
    grid.rows.back()[1] = machine->value(field);
  }
  for (const TopologyField& field : topology_fields()) {
    const bool was_set = machine->topology_settings().contains(field.name);
    add_row(grid, field.name, "", was_set ? "user" : "topology", field.help);
    grid.rows.back()[1] = static_cast<std::int64_t>(field.get(machine->topology()));
  }
  return grid;
}

Grid networks(const Scenario& /*scenario*/, const Registry& /*registry*/) {
  Grid grid{{"network", "description", "validation"}};
  for (const std::string_view name : network_names()) {
    const Network network = load_network(name);
    add_row(grid, name, network.description,
            network.validation.empty() ? "none: its parameters are estimates" : network.validation);
  }
  return grid;
}

Grid network_parameters(const Scenario& scenario, const Registry& registry) {
  const auto network =
      Resolver(registry, Backend::simulated).network_of(only_case(scenario, registry));
  Grid grid{{"parameter", "value", "origin", "summary"}};
  for (const NetworkField& field : network_fields()) {
    if (!network->has_use_for(field)) continue;
    add_row(grid, field.name, "", name_of(network->origins.at(field.name), origin_names),
            field.help);
    grid.rows.back()[1] = field.get(network->parameters);
  }
  return grid;
}

struct Listing {
  std::string_view name;
  Grid (*make)(const Scenario&, const Registry&);
  std::vector<std::string_view> options;
};

const std::vector<Listing>& listings() {
  static const std::vector<Listing> table{
      {"machines", machines, {"machine", "set"}},
      {"libraries", libraries},
      {"ops", ops},
      {"algorithms", algorithms, {"op"}},
      {"queues", queues},
      {"placements", placements},
      {"settings", settings, {"machine", "library", "set"}},
      {"parameters", parameters, {"machine", "set"}},
      {"networks", networks},
      {"network-parameters", network_parameters, {"network", "set"}},
      {"errors", errors, {"machine"}},
  };
  return table;
}

std::string mebibytes(std::size_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / mib);
}

}  // namespace

std::vector<std::string_view> listing_names() {
  return names_of(listings(), &Listing::name);
}

Grid listing(std::string_view name, const Scenario& scenario, const Registry& registry) {
  const Listing& found = parse_item("listing", name, listings());
  for (const Key& key : keys()) {
    if (scenario.given(key.name) && std::ranges::count(found.options, key.name) == 0) {
      throw InputError("--{} has no bearing on the list of {}", key.name, found.name);
    }
  }
  return found.make(scenario, registry);
}

std::vector<std::string> machine_notes(const Scenario& scenario, const Registry& registry) {
  if (!scenario.given("machine")) return {};
  Resolver resolver(registry, Backend::simulated);
  for (const Case& asked : cases_of(scenario, registry)) resolver.machine_of(asked);
  return resolver.notes();
}

Grid diagnose_host(const Scenario& scenario, const Registry& registry) {
  Case asked = only_case(scenario, registry);
  Resolver resolver(registry, Backend::native);
  if (asked.ranks == all_ranks)
    asked.ranks = full_rank_count(asked, resolver.machine_of(asked)->topology());
  const Messaging& messaging = resolver.library_of(asked)->messaging();
  const native::Diagnosis host = native::diagnose(messaging, asked.ranks);

  Grid grid{{"check", "status", "finding"}};
  const auto check = [&](std::string_view what, bool fine, const std::string& finding) {
    add_row(grid, what, fine ? "ok" : "limited", finding);
  };
  check("topology", true, summary(resolver.machine_of(asked)->topology()));
  const bool enough = asked.ranks <= host.usable_threads;
  check("usable cores", enough,
        fmt::format("{} cores with {} threads, for {} ranks{}", host.usable_cores,
                    host.usable_threads, asked.ranks,
                    enough ? "" : ": results will be right, but times not comparable"));
  check("pinning", host.pin_failure.empty(), host.pin_failure.empty() ? "works" : host.pin_failure);
  check("CMA", host.cma_refusal.empty() || !messaging.cma,
        fmt::format("{}{}", host.cma_refusal.empty() ? "allowed" : "refused: " + host.cma_refusal,
                    messaging.cma ? "" : "; this library does not use it"));
  check("shared memory", host.shared_bytes_needed <= host.shared_bytes_available,
        fmt::format("{} needed for the queues of {} ranks, {} available{}",
                    mebibytes(host.shared_bytes_needed), asked.ranks,
                    mebibytes(host.shared_bytes_available),
                    messaging.dev_shm_bytes > 0 ? " for files in /dev/shm" : ""));
  if (messaging.xpmem || resolver.library_of(asked)->profile().prefers_xpmem()) {
    check("XPMEM", host.has_xpmem, host.has_xpmem ? "available" : "/dev/xpmem cannot be opened");
  }
  return grid;
}

}  // namespace shmsim
