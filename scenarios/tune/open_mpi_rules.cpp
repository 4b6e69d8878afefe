// The rules file of Open MPI's coll/tuned, in version 1 of its format, which every release reads.
#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/tune/dialect.hpp"

namespace shmsim {
namespace {

/// In the order of `Collective`.
constexpr std::array collective_ids{6, 7, 11, 2, 9, 15, 0, 3, 12, 14, 13, 8};
static_assert(collective_ids.size() == collective_names.size());

/// The file counts these by the blocks of all ranks, though the library's own table does not.
bool counts_all_blocks(Collective collective) {
  return collective >= Collective::gather && collective <= Collective::alltoall;
}

std::size_t argument_of(const Choice& choice, std::string_view name) {
  const auto& values = choice.arguments.values();
  const auto found = std::ranges::find(values, name, &Arguments::Value::name);
  return found == values.end() ? 0 : found->number;
}

/// A block holds from its number of ranks up to the next, and the first also below its own. So each
/// run of tuned counts lies between blocks that have no opinion.
std::map<int, Bands> fenced_in(std::map<int, Bands> blocks) {
  for (const auto& [ranks, bands] : std::map(blocks)) blocks.try_emplace(ranks + 1, Bands(1));
  blocks.try_emplace(1, Bands(1));
  return blocks;
}

class OpenMpiRules final : public Dialect {
 public:
  explicit OpenMpiRules(Profile profile) : profile_(std::move(profile)) {}

  bool can_name(const Choice& choice, int /*ranks*/) const override {
    return name(choice).has_value();
  }

  // It looks a scan up by the size of its type, whatever the count.
  bool tells_sizes_apart(Collective collective) const override {
    return collective != Collective::scan && collective != Collective::exscan;
  }

  std::string write(const TuningTable& table) const override {
    std::string text = fmt::format(
        "# {}\n"
        "# A rule: from this many bytes, the algorithm (0: Open MPI's own choice), its fan-out "
        "and\n"
        "# its segment size. Rules cannot ask whether an operation is commutative, and most of\n"
        "# those for reductions are right only if it is.\n"
        "{} # collectives\n",
        table.origin, table.bands.size());
    for (const auto& [collective, tuned] : table.bands) {
      const std::map<int, Bands> blocks = fenced_in(tuned);
      text += fmt::format("\n{} # {}\n{} # communicator sizes\n",
                          collective_ids[static_cast<std::size_t>(collective)],
                          name_of(collective, collective_names), blocks.size());
      for (const auto& [ranks, bands] : blocks) {
        text += fmt::format("  {} # ranks\n  {} # rules\n", ranks, bands.size());
        for (const Band& band : bands)
          text += rule(band, counts_all_blocks(collective) ? ranks : 1);
      }
    }
    return text;
  }

  std::string usage(const TuningTable& table, std::string_view path) const override {
    return fmt::format(
        "  export OMPI_MCA_coll_tuned_use_dynamic_rules=1 "
        "OMPI_MCA_coll_tuned_dynamic_rules_filename={}{}\n"
        "Open MPI also applies the rules to operations that are not commutative, which most of\n"
        "its algorithms get wrong. MPI's predefined operations are all commutative.\n",
        path, environment_of(table, "OMPI_MCA_"));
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

std::unique_ptr<Dialect> open_mpi_rules(Profile profile) {
  return std::make_unique<OpenMpiRules>(std::move(profile));
}

}  // namespace shmsim
