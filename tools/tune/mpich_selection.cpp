// Writes MPICH's selection tree. See selection_tree.hpp for its form.
#include <algorithm>
#include <climits>

#include <boost/algorithm/string/erase.hpp>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "shmsim/algorithms/profiles/selection_tree.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/tools/mpi/environment.hpp"
#include "shmsim/tools/tune/rule_format.hpp"

namespace shmsim {
namespace {

using Tree = nlohmann::ordered_json;

const std::initializer_list<std::pair<std::string_view, std::string_view>> usual_paths{
// NOLINT(*-c-arrays)
#include "mpich_tree.inc"
};

/// Two conditions of the tree. `unfit` matches calls that a tuned algorithm must not get, and `fit`
/// matches the remaining calls.
struct Guard {
  std::string_view unfit;
  std::string_view fit;
};

struct Tunable {
  Collective collective;
  std::string_view size_key;
  std::vector<Guard> guards;
};

/// Returns null for the collectives for which MPICH has only one algorithm.
const Tunable* tunable(Collective collective) {
  static const std::vector<Guard> halvable{{"is_op_built_in=no", "is_op_built_in=yes"},
                                           {"count<pow2", "count=any"}};
  static const std::vector<Guard> commuting{{"is_commutative=no", "is_commutative=yes"}};
  static const std::vector<Tunable> all{
      {Collective::bcast, "avg_msg_size"},
      {Collective::reduce, "avg_msg_size", halvable},
      {Collective::allreduce, "avg_msg_size", halvable},
      {Collective::allgather, "total_msg_size"},
      {Collective::alltoall, "avg_msg_size", {{"is_sendbuf_inplace=yes", "is_sendbuf_inplace=no"}}},
      {Collective::reduce_scatter, "total_msg_size", commuting},
      {Collective::reduce_scatter_block, "total_msg_size", commuting}};
  const auto found = std::ranges::find(all, collective, &Tunable::collective);
  return found == all.end() ? nullptr : &*found;
}

/// Keeps the bracketed parts of a name for the non-blocking form, and drops them for the blocking
/// one.
std::string form_of(std::string text, bool non_blocking) {
  if (!non_blocking) {
    boost::erase_all(text, "[i]");
    boost::erase_all(text, "[sched_]");
  }
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
  return text;
}

void add_path(Tree& tree, std::string_view line) {
  std::vector<std::string_view> words = split(line, ' ');
  std::erase(words, "");
  for (const std::string_view collective : split(words.front(), ',')) {
    Tree* node = &tree[fmt::format("collective={}", collective)];
    for (const std::string_view test : std::span(words).subspan(1, words.size() - 2)) {
      const bool is_kind = test == "intra" || test == "inter";
      node = &(*node)[fmt::format("{}{}", is_kind ? "comm_type=" : "", test)];
    }
    (*node)[SelectionTree::leaf_key(std::string(collective), words.back())] = Tree::object();
  }
}

Tree usual_tree() {
  Tree tree;
  for (const std::string_view line : split(usual_paths.begin()->second, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    for (const bool non_blocking : {false, true}) {
      add_path(tree, form_of(std::string(line), non_blocking));
    }
  }
  return tree;
}

Tree tree_of(const std::vector<SelectionTree::Node>& nodes) {
  Tree tree = Tree::object();
  // If two siblings have one key, MPICH never reaches the second.
  for (const SelectionTree::Node& node : nodes) tree.emplace(node.key, tree_of(node.children));
  return tree;
}

/// Leaves out the leading tests of the communicator's size that this range of ranks decides. A file
/// would otherwise hold a whole copy of its baseline for each gap between the tuned rules.
Tree for_ranks(const Tree& tree, int least, int most) {
  constexpr std::string_view at_most = "comm_size<=";
  Tree kept = Tree::object();
  for (const auto& item : tree.items()) {
    const std::string& key = item.key();
    const bool has_bound = key.starts_with(at_most);
    const int bound = has_bound ? std::stoi(key.substr(at_most.size())) : INT_MAX;
    if (bound < least) continue;
    if (kept.empty() && bound >= most && (has_bound || key == "comm_size=any")) {
      return for_ranks(item.value(), least, most);
    }
    kept[key] = item.value();
  }
  return kept;
}

/// The part of a collective's tree for intracommunicators. It is made if there is none.
Tree& intra_part(Tree& collective) {
  const std::string intra = "comm_type=intra";
  if (!collective.contains(intra) || !collective.begin().key().starts_with("comm_type=")) {
    collective = Tree{{intra, collective}, {"comm_type=inter", collective}};
  }
  return collective[intra];
}

const std::string tree_variable = "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE";

class MpichSelection final : public RuleFormat {
 public:
  explicit MpichSelection(Profile profile) : profile_(std::move(profile)) {}

  // Some MPICH algorithms assert a precondition, where shmsim's fall back or handle the call.
  bool can_name(const Choice& choice, int ranks) const override {
    const std::optional<ForeignName> name = foreign_name(profile_, choice);
    const Collective collective = choice.algorithm->collective;
    if (!name || tunable(collective) == nullptr || !can_force(choice)) return false;
    if (name->word == "pairwise_sendrecv_replace") return false;
    const bool doubles_blocks =
        name->word == "scatter_recursive_doubling_allgather" ||
        (name->word == "recursive_doubling" && collective == Collective::allgather);
    return !doubles_blocks || std::has_single_bit(static_cast<unsigned>(ranks));
  }

  // MPICH's `noncommutative` steps through the buffer by the true extent, which is wrong for a type
  // with padding.
  bool can_force(const Choice& choice) const override {
    return choice.algorithm->name != "noncommutative";
  }

  // In place, MPICH's pairwise reduce_scatter ends by copying the rank's block to the front of the
  // buffer. That copy overlaps if the block is longer than those before it. The tree cannot test
  // whether this collective is in place.
  Assumptions algorithm_needs(const Choice& choice) const override {
    const Algorithm& algorithm = *choice.algorithm;
    if (algorithm.collective != Collective::reduce_scatter || algorithm.name != "pairwise")
      return {};
    return {Assumption::no_in_place};
  }

  std::vector<Setting> settings_for(const Setting& setting) const override {
    return variables_for(profile_, setting);
  }

  bool can_keep(const Choice& usual) const override {
    return !SelectionTree::belongs_to_device(*usual.algorithm);
  }

  Setting displacing_setting(Collective collective) const override {
    return SelectionTree::device_off(collective);
  }

  std::string write(const TuningTable& table) const override {
    const auto* baseline = dynamic_cast<const SelectionTree*>(table.baseline.get());
    Tree tree = baseline != nullptr ? tree_of(baseline->root()) : usual_tree();
    add_rules(tree, table);
    std::string text = tree.dump(1) + '\n';
    // MPICH maps the file and reads it as a C string. Only the zero padding of the last page
    // terminates that string, so the file must not end at a page boundary.
    if (text.size() % page_bytes == 0) text += '\n';
    return text;
  }

  std::string_view usual_file_name() const override { return "selection.json"; }

  std::vector<Instruction> usage(const TuningTable& table, std::string_view path) const override {
    return {{.command = fmt::format("export {}={}{}", tree_variable, path,
                                    environment_of(other_variables(table)))}};
  }

  std::vector<Setting> settings_to_load(const TuningTable& table,
                                        const std::string& path) const override {
    std::vector<Setting> settings = other_variables(table);
    settings.push_back({tree_variable, path});
    return settings;
  }

 private:
  std::vector<Setting> other_variables(const TuningTable& table) const {
    std::vector<Setting> variables;
    variables.reserve(table.displacing.size());
    for (const Collective collective : table.displacing) {
      variables.push_back(displacing_setting(collective));
    }
    for (const Setting& setting : settings_beside(table, tree_variable)) {
      if (std::ranges::count(variables, setting.key, &Setting::key) == 0)
        variables.push_back(setting);
    }
    return variables;
  }

  /// Also adds the collectives that a baseline leaves out, since MPICH would abort at them.
  void add_rules(Tree& tree, const TuningTable& table) const {
    if (!tree.begin().key().starts_with("collective=")) {  // Tests of the communicator come first.
      for (Tree& branch : tree) add_rules(branch, table);
      return;
    }
    const Tree all = usual_tree();
    for (const auto& item : all.items()) tree.emplace(item.key(), Tree(item.value()));
    for (const auto& [collective, tuned] : table.bands) {
      Tree& intra =
          intra_part(tree[fmt::format("collective={}", name_of(collective, collective_names))]);
      intra = by_ranks(collective, tuned, intra);
    }
  }

  Tree by_ranks(Collective collective, const std::map<int, Bands>& tuned,
                const Tree& before) const {
    Tree tree;
    int untuned = 1;
    for (const auto& [ranks, bands] : tuned) {
      if (untuned < ranks) {
        tree[fmt::format("comm_size<={}", ranks - 1)] = for_ranks(before, untuned, ranks - 1);
      }
      const Tree usual = for_ranks(before, ranks, ranks);
      tree[fmt::format("comm_size<={}", ranks)] = guarded(
          *tunable(collective),
          by_size(collective, ranks, up_to_int_max(bands, collective, ranks), usual), usual);
      untuned = ranks + 1;
    }
    tree["comm_size=any"] = for_ranks(before, untuned, INT_MAX);
    return tree;
  }

  Tree by_size(Collective collective, int ranks, const Bands& bands, const Tree& usual) const {
    const std::string_view key = tunable(collective)->size_key;
    const std::size_t blocks = collective == Collective::allgather ? ranks : 1;
    Tree sizes;
    for (auto band = bands.begin(); band != bands.end(); ++band) {
      const std::size_t end = band + 1 == bands.end() ? SIZE_MAX : band[1].from_bytes * blocks;
      const bool is_last = end == SIZE_MAX;
      sizes[is_last ? fmt::format("{}=any", key) : fmt::format("{}<={}", key, end - 1)] =
          band->choice ? leaf(*band->choice) : usual;
      if (is_last) break;
    }
    return sizes;
  }

  Tree leaf(const Choice& choice) const {
    const std::string_view collective = name_of(choice.algorithm->collective, collective_names);
    const std::string_view word = foreign_name(profile_, choice).value().word;
    return {{SelectionTree::leaf_key(std::string(collective), fmt::format("intra_{}", word)),
             Tree::object()}};
  }

  static Tree guarded(const Tunable& collective, Tree tuned, const Tree& usual) {
    for (const auto& [unfit, fit] :
         std::vector(collective.guards.rbegin(), collective.guards.rend())) {
      tuned = {{unfit, usual}, {fit, std::move(tuned)}};
    }
    return tuned;
  }

  Profile profile_;
};

}  // namespace

std::unique_ptr<RuleFormat> mpich_selection(Profile profile) {
  return std::make_unique<MpichSelection>(std::move(profile));
}

}  // namespace shmsim
