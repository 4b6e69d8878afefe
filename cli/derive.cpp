// `shmsim derive`
#include <filesystem>

#include "command.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/machine_file.hpp"
#include "shmsim/tools/tune/derivation.hpp"

namespace shmsim::cli {
namespace {

/// A machine's name or path, as the file `output` has to give it.
std::string as_seen_from(const std::filesystem::path& output, const std::string& machine) {
  const std::string lowered = lower_case(machine);
  if (!lowered.ends_with(".toml") && !lowered.ends_with(".xml")) return machine;
  if (output.empty()) return std::filesystem::absolute(machine);
  return std::filesystem::relative(machine, absolute(output).parent_path());
}

Report derive(const Invocation& invocation) {
  invocation.refuse({"plugin"}, "has no part in a machine's tables; `tune` tries plugins");
  const Scenario& scenario = invocation.scenario;
  if (scenario.items("machine").size() > 1) throw InputError("--machine: derive takes one machine");
  Resolver resolver(invocation.registry, Backend::simulated);
  const Case asked = scenario.cases(invocation.registry).front();
  Machine machine = *resolver.machine_of(asked);
  const auto tables_of = invocation.options.contains("xpmem") ? derive_xpmem_tables : derive_tables;
  machine.set_tables(tables_of(machine, scenario.controls().workers, invocation.on_progress));
  return {format_tables_file(machine, as_seen_from(invocation.output, asked.machine.text)),
          resolver.notes()};
}

}  // namespace

Command derive_command() {
  return {
      .name = "derive",
      .summary = "What should shmsim's own library choose on this machine?",
      .keys = {"machine", "jobs"},
      .own_options = {{"xpmem", "", "Add tables for --set xpmem=on to those that the machine has"}},
      .product = Product::other,
      .description =
          "All built-in algorithms are simulated, up to a rank on each core. The result is a "
          "machine file that includes the given one, and has the winners as its tables. "
          "`calibrate` does this for the host.",
      .examples = {"--machine node.xml -o node.toml", "--machine mine.toml -o derived.toml"},
      .perform = derive};
}

}  // namespace shmsim::cli
