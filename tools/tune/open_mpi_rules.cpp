// The rules that Open MPI's coll/tuned can be given, and when they are correct.
#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"
#include "shmsim/tools/mpi/environment.hpp"
#include "shmsim/tools/tune/rule_format.hpp"
#include "shmsim/tools/tune/rules_file_text.hpp"

namespace shmsim {
namespace {

/// An algorithm of ompi/mca/coll/base that is wrong for some legal calls.
struct Precondition {
  Collective collective;
  std::string_view algorithm;
  Assumption assumption;
};

constexpr auto preconditions = [] {
  using enum Collective;
  using enum Assumption;
  return std::to_array<Precondition>({
      // These combine operands out of rank order without checking that the operation commutes. The
      // allreduce rings also receive into a buffer that has no room for a type's lower bound.
      {reduce, "chain", commutative},
      {reduce, "pipeline", commutative},
      {reduce, "binary", commutative},
      {reduce, "binomial", commutative},
      {allreduce, "ring", commutative},
      {allreduce, "segmented_ring", commutative},
      {reduce_scatter, "recursive_halving", commutative},
      {reduce_scatter, "ring", commutative},
      // In these, each rank splits the message according to its own count.
      {bcast, "split_binary_tree", same_datatypes},
      {bcast, "scatter_allgather", same_datatypes},
      {bcast, "scatter_allgather_ring", same_datatypes},
      // This calls the library's bcast, which may be one of the three above.
      {allgather, "linear", same_datatypes},
      // Sparbit sends sendcount elements of the receive type.
      {allgather, "sparbit", same_datatypes},
      {allgather, "sparbit", no_in_place},
      // Before Open MPI 5.0, this lays out the receive buffer by the send type.
      {alltoall, "modified_bruck", same_datatypes},
  });
}();

std::size_t argument_of(const Choice& choice, std::string_view name) {
  const auto& values = choice.arguments.values();
  const auto found = std::ranges::find(values, name, &Arguments::Value::name);
  return found == values.end() ? 0 : found->number;
}

/// Blocks that put `rules` before those that `baseline` has for this number of ranks.
std::vector<RulesFile::Block> blocks_over(const std::vector<RulesFile::Block>& baseline,
                                          std::size_t ranks,
                                          const std::vector<RulesFile::MessageRule>& rules) {
  std::vector<RulesFile::Block> blocks;
  for (const RulesFile::Block& own : baseline) {
    if (!own.range.holds(ranks)) continue;
    RulesFile::Block& block =
        blocks.emplace_back(RulesFile::Block{{ranks, ranks}, own.distribution, rules});
    block.rules.insert(block.rules.end(), own.rules.begin(), own.rules.end());
    if (own.distribution == RulesFile::Distribution::any) return blocks;
  }
  blocks.push_back({.range = {ranks, ranks}, .rules = rules});
  return blocks;
}

const Setting use_dynamic_rules{"coll_tuned_use_dynamic_rules", "1"};
const std::string rules_variable = "coll_tuned_dynamic_rules_filename";

/// Enlarges the shared segment if the fragments need it. MPI_Init allocates eight eager and eight
/// long fragments from a rank's segment, and fails if they do not fit. The smallest default
/// segment, 4 MiB, is sure to hold fragments of up to 128 KiB.
void add_segment_size(std::vector<Setting>& variables) {
  std::string btl;
  std::size_t largest = 128 * kib;
  for (const auto& [key, value] : variables) {
    for (const std::string_view size : {"eager_limit", "max_send_size"}) {
      if (!key.starts_with("btl_") || !key.ends_with(size) || parse_size(value) <= largest)
        continue;
      btl = key.substr(0, key.size() - size.size());
      largest = parse_size(value);
    }
  }
  if (!btl.empty())
    variables.push_back({btl + "segment_size", std::to_string(16 * mib + 32 * largest)});
}

class OpenMpiRules final : public RuleFormat {
 public:
  explicit OpenMpiRules(Profile profile) : profile_(std::move(profile)) {}

  bool can_name(const Choice& choice, int /*ranks*/) const override {
    return name(choice).has_value();
  }

  // Open MPI looks up the rule for a scan by the size of the datatype, and ignores the count.
  bool tells_sizes_apart(Collective collective) const override {
    return collective != Collective::scan && collective != Collective::exscan;
  }

  Assumptions algorithm_needs(const Choice& choice) const override {
    const Collective collective = choice.algorithm->collective;
    Assumptions needs;
    for (const Precondition& known : preconditions) {
      if (known.collective == collective && known.algorithm == choice.algorithm->name) {
        needs.insert(known.assumption);
      }
    }
    // A segment consists of whole elements of the rank's own datatype. Only reductions are sure to
    // have the same datatype on all ranks.
    if (!reduces(collective) && argument_of(choice, "segsize") > 0) {
      needs.insert(Assumption::same_datatypes);
    }
    return needs;
  }

  // If the file has any rule for one of these collectives, each rank computes the size from its
  // send arguments, even where MPI says that they are ignored. Ranks can then select different
  // rules, or crash on an invalid type.
  Assumptions lookup_needs(Collective collective) const override {
    if (collective == Collective::scatter) return {Assumption::scatter_sendcount};
    if (has_block_for_each_rank(collective)) return {Assumption::no_in_place};
    return {};
  }

  std::vector<Setting> settings_for(const Setting& setting) const override {
    std::vector<Setting> variables = variables_for(profile_, setting);
    if (std::ranges::count(variables, Setting{use_dynamic_rules.key, "0"}) > 0) {
      throw InputError("--set: with {}=0, Open MPI would not read the rules",
                       use_dynamic_rules.key);
    }
    // The tuned rules need this, and it also wakes the rules that such a file may hold.
    if (!variables.empty() && variables.front().key == "mca_base_param_files") {
      variables.push_back(use_dynamic_rules);
    }
    return variables;
  }

  std::string write(const TuningTable& table) const override {
    const auto* baseline = dynamic_cast<const RulesFile*>(table.baseline.get());
    RulesFile::Collectives all;
    if (baseline != nullptr) all = baseline->collectives();
    for (const auto& [collective, tuned] : table.bands) {
      auto& blocks = all[RulesFile::id_of(name_of(collective, collective_names))];
      std::vector<RulesFile::Block> added;
      for (const auto& [ranks, bands] : tuned) {
        std::ranges::move(blocks_over(blocks, ranks, message_rules(collective, ranks, bands)),
                          std::back_inserter(added));
      }
      blocks.insert(blocks.begin(), added.begin(), added.end());
    }
    if (baseline != nullptr && baseline->is_json()) return json_rules_text(all);

    std::string comments = fmt::format(
        "# {}\n"
        "# A rule: from this many bytes, the algorithm (0: Open MPI's own choice), its fan-out "
        "and\n"
        "# its segment size.\n",
        table.origin);
    for (const Assumption assumption : table.assumed) {
      comments += fmt::format("# Right only if {}.\n", name_of(assumption, assumption_meanings));
    }
    return classic_rules_text(all, comments);
  }

  std::vector<Setting> settings_to_load(const TuningTable& table,
                                        const std::string& path) const override {
    std::vector<Setting> settings = settings_beside(table, rules_variable);
    settings.insert(settings.end(), {use_dynamic_rules, {rules_variable, path}});
    return settings;
  }

  std::string_view usual_file_name() const override { return "rules.conf"; }

  std::vector<Instruction> usage(const TuningTable& table, std::string_view path) const override {
    std::vector<Setting> variables = settings_beside(table, rules_variable);
    std::erase(variables, use_dynamic_rules);
    add_segment_size(variables);
    return {{.command = fmt::format("export{} OMPI_MCA_{}={}{}",
                                    environment_of({use_dynamic_rules}, "OMPI_MCA_"),
                                    rules_variable, path, environment_of(variables, "OMPI_MCA_"))}};
  }

 private:
  std::optional<ForeignName> name(const Choice& choice) const {
    return foreign_name(profile_, choice, {"segsize", "fanout"});
  }

  std::vector<RulesFile::MessageRule> message_rules(Collective collective, int ranks,
                                                    Bands bands) const {
    if (collective != Collective::barrier && tells_sizes_apart(collective)) {
      bands = up_to_int_max(std::move(bands), collective, ranks);
    }
    const auto start_of = [&](const Band& band) {
      return RulesFile::message_size({collective, ranks, band.from_bytes});
    };
    std::vector<RulesFile::MessageRule> rules;
    for (auto band = bands.begin(); band != bands.end(); ++band) {
      if (!band->choice) continue;
      const Choice& choice = *band->choice;
      RulesFile::Range range;
      if (band != bands.begin()) range.min = start_of(*band);
      if (band + 1 != bands.end()) range.max = start_of(band[1]) - 1;
      rules.push_back({.range = range,
                       .algorithm = std::to_string(name(choice).value().number),
                       .fanout = argument_of(choice, "fanout"),
                       .segsize = argument_of(choice, "segsize"),
                       .choice = choice.text()});
    }
    return rules;
  }

  Profile profile_;
};

}  // namespace

std::unique_ptr<RuleFormat> open_mpi_rules(Profile profile) {
  return std::make_unique<OpenMpiRules>(std::move(profile));
}

}  // namespace shmsim
