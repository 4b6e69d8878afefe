#include "shmsim/algorithms/profiles/selection_tree.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <climits>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/json_text.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {

/// A kind of key, as MPICH's csel.c defines it.
struct SelectionTree::Test {
  /// A call as MPICH sees it.
  struct Query {
    std::int64_t ranks;
    std::int64_t nodes;
    std::int64_t bytes;
    std::int64_t total_bytes;
    std::int64_t count;
    bool is_parent;  ///< The call is on the user's communicator, not on its part within a node.
    const Shape& shape;
  };

  /// If it ends in `<` or `<=`, a number follows. If it ends in another `=`, yes or no follows.
  std::string_view key;
  bool (*holds)(const Query&, std::int64_t operand);
  /// The collectives for which it is defined. Empty for a test of the communicator.
  std::string_view collectives;
};

namespace {

using TreeNode = SelectionTree::Node;
using TreeTest = SelectionTree::Test;
using Query = const TreeTest::Query&;

constexpr std::string_view collective_key = "collective=";
constexpr int max_depth = 32;  // That of MPICH's JSON parser.

std::int64_t power_of_two_within(std::int64_t ranks) {
  return std::bit_floor(static_cast<unsigned>(ranks));
}

constexpr std::string_view with_vector = "bcast reduce allreduce alltoall";
constexpr std::string_view with_total =
    "bcast reduce allreduce gather scatter allgather allgatherv alltoall alltoallv reduce_scatter "
    "reduce_scatter_block";
constexpr std::string_view with_count =
    "bcast reduce allreduce allgather allgatherv reduce_scatter reduce_scatter_block";
constexpr std::string_view every_collective = "*";

// A key comes before those that are prefixes of it.
// clang-format off
constexpr auto tree_tests = std::to_array<TreeTest>({
  {"any", [](Query, std::int64_t) { return true; }},
  {"comm_type=intra", [](Query, std::int64_t) { return true; }},
  {"comm_type=inter", [](Query, std::int64_t) { return false; }},
  {"comm_size=pow2", [](Query call, std::int64_t) { return power_of_two_within(call.ranks) == call.ranks; }},
  {"comm_size=node_comm_size", [](Query call, std::int64_t) { return call.is_parent && call.nodes == 1; }},
  {"comm_size<=", [](Query call, std::int64_t most) { return call.ranks <= most; }},
  {"comm_size<", nullptr},
  {"comm_avg_ppn<=", [](Query call, std::int64_t most) { return call.ranks <= most * call.nodes; }},
  {"comm_avg_ppn<", [](Query call, std::int64_t limit) { return call.ranks < limit * call.nodes; }},
  {"comm_hierarchy=parent", [](Query call, std::int64_t) { return call.is_parent; }},
  {"comm_hierarchy=node", [](Query call, std::int64_t) { return !call.is_parent; }},
  {"comm_hierarchy=node_roots", [](Query, std::int64_t) { return false; }},
  {"comm_hierarchy=flat", [](Query, std::int64_t) { return false; }},
  {"is_node_consecutive=", [](Query call, std::int64_t yes) { return call.is_parent == (yes == 1); }},
  {"is_multi_threaded=", [](Query, std::int64_t yes) { return yes == 0; }, every_collective},
  {"avg_msg_size<=", [](Query call, std::int64_t most) { return call.bytes <= most; }, with_vector},
  {"avg_msg_size<", [](Query call, std::int64_t limit) { return call.bytes < limit; }, with_vector},
  {"total_msg_size<=", [](Query call, std::int64_t most) { return call.total_bytes <= most; }, with_total},
  {"total_msg_size<", [](Query call, std::int64_t limit) { return call.total_bytes < limit; }, with_total},
  {"count<=", [](Query call, std::int64_t most) { return call.count <= most; }, with_count},
  {"count<pow2", [](Query call, std::int64_t) { return call.count < power_of_two_within(call.ranks); }, with_count},
  {"is_commutative=", [](Query call, std::int64_t yes) { return call.shape.commutative == (yes == 1); }, "reduce allreduce reduce_scatter reduce_scatter_block"},
  {"is_op_built_in=", [](Query call, std::int64_t yes) { return call.shape.built_in_reduction == (yes == 1); }, "reduce allreduce"},
  {"is_sendbuf_inplace=", [](Query call, std::int64_t yes) { return call.shape.swap_in_place == (yes == 1); }, "alltoall alltoallv"},
  {"is_block_regular=", [](Query call, std::int64_t yes) { return call.shape.blocks_vary == (yes == 0); }, "reduce_scatter"},
  {collective_key, nullptr},
});
// clang-format on

TreeTest::Query query_of(const Shape& shape, bool is_parent) {
  const auto bytes = static_cast<std::int64_t>(shape.bytes);
  auto count = static_cast<std::int64_t>(shape.elements());
  if (shape.collective == Collective::reduce_scatter_block) count /= shape.ranks;
  if (is_vector_form(shape)) count *= shape.ranks;
  const std::int64_t total = scatters_result(shape.collective) ? bytes : bytes * shape.ranks;
  return {shape.ranks, shape.nodes, bytes, total, count, is_parent, shape};
}

bool is_leaf_key(std::string_view key) {
  return key.starts_with("algorithm=");
}

void check_collective_name(std::string_view name) {
  const std::string_view blocking = name.substr(name.starts_with('i') ? 1 : 0);
  if (std::ranges::count(mpi_collective_names, blocking) > 0) return;
  refuse_unknown("collective", name, {mpi_collective_names.begin(), mpi_collective_names.end()});
}

TreeNode parse_test(const std::string& key) {
  if (key.ends_with("=any") && !key.starts_with(collective_key)) return {key, &tree_tests.front()};
  for (const TreeTest& test : tree_tests) {
    const bool takes_number = test.key.ends_with('<') || test.key.ends_with("<=");
    if (!takes_number && !test.key.ends_with('=')) {
      if (key == test.key) return {key, &test};
    } else if (key.starts_with(test.key)) {
      const std::string_view rest = std::string_view(key).substr(test.key.size());
      if (takes_number) return {key, &test, parse_integer(rest, -1, INT_MAX)};
      if (test.key != collective_key)
        return {key, &test, parse_enum<int>("value", rest, std::array{"no", "yes"})};
      check_collective_name(rest);
      return {key, &test};
    }
  }
  if (key.starts_with("composition=")) {
    throw InputError("this is a tree of MPICH's device layer, which shmsim does not read");
  }
  refuse_unknown("condition", key, names_of(tree_tests, &TreeTest::key));
}

/// MPICH checks this of each list of siblings at start-up.
void check_siblings(const std::vector<TreeNode>& nodes) {
  if (nodes.empty()) throw InputError("there is no condition or algorithm here");
  const auto any = std::ranges::find(nodes, &tree_tests.front(), &TreeNode::test);
  if (any != nodes.end() && &*any != &nodes.back()) throw InputError("{} must come last", any->key);
  const std::string& last = nodes.back().key;
  if (any == nodes.end() &&
      (last.find('<') != std::string::npos || last.starts_with("comm_size"))) {
    throw InputError("{} must be followed by a condition that ends in =any", last);
  }
}

std::string without_spaces(std::string key) {
  std::erase(key, ' ');
  return key;
}

/// `at_creation` says that MPICH evaluates the first test here when it creates a communicator,
/// since no test of the call precedes it. Only then is `comm_size<` strict.
std::vector<TreeNode> read_nodes(const nlohmann::ordered_json& object, bool at_creation,
                                 int depth) {
  if (!object.is_object()) throw InputError("the value must be an object");
  if (depth > max_depth) throw InputError("the tree is deeper than MPICH can read");
  std::vector<TreeNode> nodes;
  for (const auto& item : object.items()) {
    const std::string key = without_spaces(item.key());
    if (is_leaf_key(key)) {  // It hides its siblings.
      TreeNode leaf{key};
      if (!item.value().is_object()) throw InputError("{}: the value must be an object", key);
      for (const auto& parameter : item.value().items()) {
        leaf.children.push_back({without_spaces(parameter.key())});
      }
      return {leaf};
    }
    blaming(key, [&] {
      TreeNode node = parse_test(key);
      at_creation = at_creation && node.test->collectives.empty();
      if (node.test->key == "comm_size<") {
        node = parse_test(fmt::format("comm_size<={}", node.operand - (at_creation ? 1 : 0)));
      }
      node.children = read_nodes(item.value(), at_creation, depth + 1);
      nodes.push_back(std::move(node));
    });
  }
  check_siblings(nodes);
  return nodes;
}

bool is_smp(const TreeNode& leaf) {
  return leaf.key.ends_with("_intra_smp");
}

/// The leaf's algorithm as a user of shmsim would type it. Empty if shmsim lacks it.
std::string algorithm_of(const TreeNode& leaf, const std::string& collective,
                         const Profile& profile) {
  const auto names = [&](std::string_view word) {
    return leaf.key == SelectionTree::leaf_key(collective, fmt::format("intra_{}", word)) ||
           leaf.key == SelectionTree::leaf_key(collective, fmt::format("allcomm_{}", word));
  };
  if (collective == "allreduce" && names("smp")) return "nonoverlapping";
  if (collective == "barrier") {
    // The first is the name in 4.0. The non-blocking barrier disseminates too.
    if (names("dissemination") || names("nb")) return "bruck";
    const auto is_other_radix = [](const TreeNode& parameter) { return parameter.key != "k=2"; };
    if (std::ranges::any_of(leaf.children, is_other_radix)) return {};
  }
  for (const Variable::Word& word : algorithms_of(profile, collective)) {
    if (names(word.typed)) return word.meaning;
  }
  return {};
}

bool passes(const TreeNode& node, Query call, const std::string& collective) {
  if (node.test->key == collective_key) return node.key.substr(collective_key.size()) == collective;
  const std::string_view defined = node.test->collectives;
  if (!defined.empty() && defined != every_collective &&
      std::ranges::count(split(defined, ' '), collective) == 0) {
    throw InputError("MPICH aborts at {}, which it cannot test for {}", node.key, collective);
  }
  return node.test->holds(call, node.operand);
}

}  // namespace

SelectionTree::SelectionTree(std::string file, const Profile& profile, const VariableValues& given)
    : TuningFile(std::move(file)) {
  const nlohmann::ordered_json json = parse_json(read(), path());
  root_ = blaming(path(), [&] { return read_nodes(json, /*at_creation=*/true, 1); });

  std::set<std::string> lacking;
  survey(root_, "", profile, lacking);
  note_lacking(lacking);
  std::vector<std::string_view> missing;
  for (const std::string_view name : mpi_collective_names) {
    if (!covered_.contains(std::string(name))) missing.push_back(name);
  }
  if (!missing.empty()) {
    notes_.push_back(
        fmt::format("{} leaves out {}; MPICH aborts if it looks such a call up, also in the driver "
                    "of --mpi, and a simulation gives it the usual "
                    "choice",
                    path(), fmt::join(missing, ", ")));
  }

  const auto is_given = [&](const Setting& setting) {
    const auto found = given.find(setting.key);
    return found != given.end() && found->second == setting.value;
  };
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    if (is_given({"MPIR_CVAR_DEVICE_COLLECTIVES", "none"}) || is_given(device_off(collective))) {
      without_device_.insert(collective);
    }
  }
}

void SelectionTree::survey(const std::vector<Node>& nodes, const std::string& collective,
                           const Profile& profile, std::set<std::string>& lacking) {
  for (const Node& node : nodes) {
    if (node.key.starts_with(collective_key)) {
      const std::string name = node.key.substr(collective_key.size());
      covered_.insert(name);
      if (collective_of(name)) survey(node.children, name, profile, lacking);
    } else if (node.test != nullptr) {
      if (node.key != "comm_type=inter") survey(node.children, collective, profile, lacking);
    } else if (collective.empty()) {
      throw InputError("{}: {} is under no collective", path(), node.key);
    } else if (node.key.starts_with("algorithm=") &&
               !node.key.starts_with(leaf_key(collective, ""))) {
      throw InputError("{}: {} is not an algorithm of {}", path(), node.key, collective);
    } else if (std::string algorithm = algorithm_of(node, collective, profile);
               !algorithm.empty()) {
      algorithms_[&node] = std::move(algorithm);
    } else if (!is_smp(node)) {
      lacking.insert(node.key.substr(node.key.find('=') + 1));
    }
  }
}

std::string SelectionTree::leaf_key(std::string collective, std::string_view algorithm) {
  collective[0] = static_cast<char>(std::toupper(collective[0]));
  return fmt::format("algorithm=MPIR_{}_{}", collective, algorithm);
}

bool SelectionTree::belongs_to_device(const Algorithm& algorithm) {
  return algorithm.name == "release_gather" || algorithm.name == "hierarchical";
}

Setting SelectionTree::device_off(Collective collective) {
  const std::string name(name_of(collective, collective_names));
  return {fmt::format("MPIR_CVAR_{}_DEVICE_COLLECTIVE", boost::to_upper_copy(name)), "0"};
}

bool SelectionTree::yields_to(const Choice& usual) const {
  return belongs_to_device(*usual.algorithm) &&
         !without_device_.contains(usual.algorithm->collective);
}

// ch4's own tree passes these calls on with the communicator of the node in place of the user's.
bool SelectionTree::device_takes_node(const Shape& shape) const {
  if (shape.nodes > 1 || without_device_.contains(shape.collective)) return false;
  switch (shape.collective) {
    case Collective::barrier:
    case Collective::scan: return true;
    case Collective::reduce: return shape.commutative;
    case Collective::bcast:
      return shape.ranks < 8 ||
             shape.bytes < (power_of_two_within(shape.ranks) == shape.ranks ? 512 : 12) * kib;
    default: return false;
  }
}

// Returns null if the tree leaves the collective out. `tests` gets those that the call has passed.
const SelectionTree::Node* SelectionTree::leaf_for(const Shape& shape, bool is_parent,
                                                   std::string& tests) const {
  const std::string collective = mpi_name_of(shape);
  if (!covered_.contains(collective)) return nullptr;
  const Test::Query call = query_of(shape, is_parent);
  tests.clear();
  const std::vector<Node>* siblings = &root_;
  while (siblings->front().test != nullptr) {
    const auto node = std::ranges::find_if(
        *siblings, [&](const Node& sibling) { return passes(sibling, call, collective); });
    if (node == siblings->end()) throw InputError("MPICH aborts, as nothing under{} holds", tests);
    tests += ' ' + node->key;
    siblings = &node->children;
  }
  return &siblings->front();
}

std::optional<TuningFile::Verdict> SelectionTree::select(const Shape& shape) const {
  std::string tests;
  const auto look_up = [&](bool is_parent) {
    return blaming(path(), [&] { return leaf_for(shape, is_parent, tests); });
  };
  bool on_node = device_takes_node(shape);
  const Node* leaf = look_up(!on_node);
  if (leaf == nullptr) return Verdict{"", path() + " leaves this collective out"};
  // `smp` calls the same collective on the communicator of the node, except in an allreduce.
  if (is_smp(*leaf) && shape.nodes == 1 && shape.collective != Collective::allreduce) {
    on_node = true;
    leaf = look_up(false);
  }
  const auto found = algorithms_.find(leaf);
  if (found == algorithms_.end()) {
    return Verdict{"", fmt::format("shmsim lacks the {} of {}", leaf->key, path())};
  }
  // After its call on the node, a barrier or a scan ends with a bcast. These two include it.
  std::string algorithm = found->second;
  if (on_node && shape.collective == Collective::barrier) algorithm = "smp";
  if (on_node && shape.collective == Collective::scan) algorithm = "recursive_doubling";
  return Verdict{algorithm, fmt::format("{} picks it under{}", path(), tests)};
}

}  // namespace shmsim
