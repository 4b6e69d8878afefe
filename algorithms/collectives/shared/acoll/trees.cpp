// acoll's barrier, bcast and reduce by messages. They go through the groups of the node's topology
// one level at a time, and finish each level before they start the next.
#include <map>
#include <ranges>

#include "shmsim/algorithms/collectives/shared/acoll/steps.hpp"

namespace shmsim::collectives {
namespace {

/// The groups that this rank is in, for each root that has been used.
class GroupsByRoot {
 public:
  GroupsByRoot(const Comm& comm, std::vector<Level> levels)
      : comm_(comm), levels_(std::move(levels)) {}

  const std::vector<std::vector<int>>& operator[](int root) {
    const auto [place, is_new] = groups_.try_emplace(root);
    if (is_new) place->second = nested_groups(comm_, root, levels_);
    return place->second;
  }

 private:
  const Comm& comm_;
  std::vector<Level> levels_;
  std::map<int, std::vector<std::vector<int>>> groups_;
};

/// Passes data from a group's leader to its other members, along a tree of the given shape.
void pass_down(Comm& comm, const std::vector<int>& group, Tree (*shape)(Rooted), Bytes data) {
  const Tree tree = tree_in(group, comm.rank(), shape);
  if (!tree.is_root()) comm.recv(data, tree.parent);
  Requests sending;
  for (const int child : tree.children) sending.push_back(comm.isend(data, child));
  comm.wait_all(sending);
}

/// Ranks report to the leader of their L3, and the leaders to rank 0. The release retraces that.
class AcollTreeBarrier final : public Plan {
 public:
  AcollTreeBarrier(Comm& comm, const Arguments& /*arguments*/)
      : comm_(comm), groups_(nested_groups(comm, 0, std::array{Level::l3})) {}

  void run(const Call& /*call*/) override {
    for (const std::vector<int>& group : groups_) {
      if (group.front() != comm_.rank()) {
        comm_.send({}, group.front());
        break;
      }
      Requests arrivals;
      for (const int member : std::span(group).subspan(1)) {
        arrivals.push_back(comm_.irecv({}, member));
      }
      comm_.wait_all(arrivals);
    }
    for (const std::vector<int>& group : std::views::reverse(groups_)) {
      pass_down(comm_, group, Tree::flat, {});
    }
  }

 private:
  Comm& comm_;
  std::vector<std::vector<int>> groups_;
};

constexpr Parameter acoll_bcast_by{.name = "by",
                                   .help = "The parts that form groups",
                                   .preset = "l3",
                                   .kind = Parameter::Kind::word,
                                   .words = "l3|numa|none"};
constexpr Parameter acoll_sockets =
    flag_parameter("sockets", "Start with a binomial tree of the sockets' leaders", "off");
constexpr Parameter acoll_tree{.name = "tree",
                               .help = "The tree among the groups' leaders",
                               .preset = "binomial",
                               .kind = Parameter::Kind::word,
                               .words = "binomial|linear"};
constexpr Parameter acoll_members{.name = "members",
                                  .help = "The tree within a group",
                                  .preset = "same",
                                  .kind = Parameter::Kind::word,
                                  .words = "same|binomial|linear"};

class AcollTreeBcast final : public Plan {
 public:
  AcollTreeBcast(Comm& comm, const Arguments& arguments)
      : comm_(comm), groups_(comm, levels_in(arguments)) {
    const auto shape = [](std::string_view word) {
      return word == "linear" ? Tree::flat : Tree::binomial;
    };
    const std::string& tree = arguments.text(acoll_tree);
    const std::string& members = arguments.text(acoll_members);
    if (arguments.text(acoll_bcast_by) != "none") {
      shapes_.push_back(shape(members == "same" ? tree : members));
    }
    shapes_.insert(shapes_.end(), {shape(tree), Tree::binomial});
  }

  void run(const Call& call) override {
    const std::vector<std::vector<int>>& groups = groups_[call.root];
    for (std::size_t level = groups.size(); level-- > 0;) {
      pass_down(comm_, groups[level], shapes_[level], call.out);
    }
  }

 private:
  static std::vector<Level> levels_in(const Arguments& arguments) {
    std::vector<Level> levels = levels_of(arguments);
    if (arguments[acoll_sockets] != 0) levels.push_back(Level::socket);
    return levels;
  }

  Comm& comm_;
  GroupsByRoot groups_;
  std::vector<Tree (*)(Rooted)> shapes_;  // By level.
};

/// Each leader of an L3, then of a socket, then of all receives from its members in turn.
class AcollTreeReduce final : public Plan {
 public:
  AcollTreeReduce(Comm& comm, const Arguments& /*arguments*/)
      : comm_(comm), groups_(comm, {Level::l3, Level::socket}) {}

  void run(const Call& call) override {
    const std::vector<std::vector<int>>& groups = groups_[call.root];
    if (groups.size() == 1) return comm_.send(call.in, groups.front().front());
    const bool is_root = comm_.rank() == call.root;
    const Scratch aside = comm_.scratch(is_root ? 0 : call.in.size(), call);
    const Bytes partial = is_root ? call.out : Bytes(aside);
    comm_.copy(partial, call.in);
    const Scratch arrived = comm_.scratch(call.in.size(), call);
    for (const std::vector<int>& group : groups) {
      if (group.front() != comm_.rank()) return comm_.send(partial, group.front());
      for (const int member : std::span(group).subspan(1)) {
        comm_.recv(arrived, member);
        comm_.combine(partial, arrived, partial, call);
      }
    }
  }

 private:
  Comm& comm_;
  GroupsByRoot groups_;
};

}  // namespace

void add_acoll_trees(Registry& registry) {
  registry.add({Collective::barrier, "acoll",
                "acoll's: messages to each L3's leader, and to rank 0",
                factory_of<AcollTreeBarrier>()});
  registry.add({Collective::bcast,
                "acoll",
                "acoll's: to the leader of each L3, and then within it",
                factory_of<AcollTreeBcast>(),
                {acoll_bcast_by, acoll_sockets, acoll_tree, acoll_members}});
  registry.add({Collective::reduce,
                "acoll",
                "acoll's: linear within each L3, each socket and the node",
                factory_of<AcollTreeReduce>(),
                {},
                falls_back_to("in-order_binary", unless_commutative)});
}

}  // namespace shmsim::collectives
