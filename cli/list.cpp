// `shmsim list` and `shmsim doctor`
#include <fmt/ranges.h>

#include "command.hpp"
#include "shmsim/tools/list/listings.hpp"

namespace shmsim::cli {
namespace {

Report list(const Invocation& invocation) {
  const std::string& what = invocation.argument;
  if (what.empty()) throw InputError("list what? Choices: {}", fmt::join(listing_names(), ", "));
  const Scenario& scenario = invocation.scenario;
  return {format_grid(listing(what, scenario, invocation.registry), scenario.controls().format),
          machine_notes(scenario, invocation.registry)};
}

Report doctor(const Invocation& invocation) {
  const Scenario& scenario = invocation.scenario;
  return {format_grid(diagnose_host(scenario, invocation.registry), scenario.controls().format)};
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "What is on offer?",
          .argument = {Argument::Kind::word, "WHAT",
                       fmt::to_string(fmt::join(listing_names(), ", ")), listing_names()},
          .keys = {"machine", "library", "set", "op", "network", "format"},
          .description = "Options narrow the lists on which they have a bearing.",
          .examples = {"machines", "algorithms --op allreduce", "settings --library shmsim",
                       "parameters --machine epyc-7h12"},
          .perform = list};
}

Command doctor_command() {
  return {.name = "doctor",
          .summary = "What does this host allow?",
          .keys = {"library", "set", "ranks", "format"},
          .description =
              "A job of two ranks tries pinning, CMA and shared memory. With --library, "
              "the needs are those of the real library.",
          .examples = {"", "--ranks 16 --set cells=64", "--library mpich-4 --ranks 32"},
          .perform = doctor};
}

}  // namespace shmsim::cli
