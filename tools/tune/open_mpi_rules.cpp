// The rules file of Open MPI's coll/tuned, in version 1 of its format, which every release reads.
#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/payload.hpp"
#include "shmsim/tools/tune/environment.hpp"
#include "shmsim/tools/tune/rule_format.hpp"

namespace shmsim {
namespace {

/// Open MPI's ids of the collectives, in the order of `Collective`.
constexpr std::array collective_ids{6, 7, 11, 2, 9, 15, 0, 3, 12, 14, 13, 8};
static_assert(collective_ids.size() == collective_names.size());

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

/// In the file, a block of rules applies from its rank count up to that of the next block, and the
/// first block also applies to smaller counts. So this surrounds each run of tuned counts with
/// blocks that keep the default.
std::map<int, Bands> fenced_in(std::map<int, Bands> blocks) {
  for (const auto& [ranks, bands] : std::map(blocks)) blocks.try_emplace(ranks + 1, Bands(1));
  blocks.try_emplace(1, Bands(1));
  return blocks;
}

const Setting use_dynamic_rules{"coll_tuned_use_dynamic_rules", "1"};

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
    return variables;
  }

  std::string write(const TuningTable& table) const override {
    std::string text = fmt::format(
        "# {}\n"
        "# A rule: from this many bytes, the algorithm (0: Open MPI's own choice), its fan-out "
        "and\n"
        "# its segment size.\n",
        table.origin);
    for (const Assumption assumption : table.assumed) {
      text += fmt::format("# Right only if {}.\n", name_of(assumption, assumption_meanings));
    }
    text += fmt::format("{} # collectives\n", table.bands.size());
    for (const auto& [collective, tuned] : table.bands) {
      const std::map<int, Bands> blocks = fenced_in(tuned);
      text += fmt::format("\n{} # {}\n{} # communicator sizes\n",
                          collective_ids[static_cast<std::size_t>(collective)],
                          name_of(collective, collective_names), blocks.size());
      const bool by_size = collective != Collective::barrier && tells_sizes_apart(collective);
      for (const auto& [ranks, all] : blocks) {
        const Bands bands = by_size ? up_to_int_max(all, collective, ranks) : all;
        text += fmt::format("  {} # ranks\n  {} # rules\n", ranks, bands.size());
        // A size in the file is the sum of all ranks' blocks, though the library's built-in table
        // uses the size of one block.
        const int blocks_counted = has_block_for_each_rank(collective) ? ranks : 1;
        for (const Band& band : bands) text += rule(band, blocks_counted);
      }
    }
    return text;
  }

  std::string_view usual_file_name() const override { return "rules.conf"; }

  std::vector<Instruction> usage(const TuningTable& table, std::string_view path) const override {
    std::vector<Setting> variables = table.settings;
    std::erase(variables, use_dynamic_rules);
    add_segment_size(variables);
    return {{.command = fmt::format("export{} OMPI_MCA_coll_tuned_dynamic_rules_filename={}{}",
                                    environment_of({use_dynamic_rules}, "OMPI_MCA_"), path,
                                    environment_of(variables, "OMPI_MCA_"))}};
  }

 private:
  std::optional<ForeignName> name(const Choice& choice) const {
    return foreign_name(profile_, choice, {"segsize", "fanout"});
  }

  std::string rule(const Band& band, int blocks) const {
    const std::size_t from = band.from_bytes * blocks;
    if (!band.choice) return fmt::format("    {} 0 0 0\n", from);
    const Choice& choice = *band.choice;
    return fmt::format("    {} {} {} {} # {}\n", from, name(choice).value().number,
                       argument_of(choice, "fanout"), argument_of(choice, "segsize"),
                       choice.text());
  }

  Profile profile_;
};

}  // namespace

std::unique_ptr<RuleFormat> open_mpi_rules(Profile profile) {
  return std::make_unique<OpenMpiRules>(std::move(profile));
}

}  // namespace shmsim
