// Collectives in levels: one algorithm within each L3, NUMA node or socket, and another across
// their leaders. Any algorithms will do, from messages or on shared memory.
//
// A plan splits its communicator at the smallest level that makes a difference. The leaders then
// run this algorithm again, and so meet the next level, until none is left.
#include "shmsim/algorithms/collectives/shared/hierarchy.hpp"

#include <algorithm>
#include <numeric>

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/nesting.hpp"
#include "shmsim/algorithms/profiles/library.hpp"

namespace shmsim::collectives {
namespace {

constexpr std::string_view name = "hierarchical";

constexpr Parameter step(std::string_view key, std::string_view help, Collective collective) {
  return {.name = key,
          .help = help,
          .preset = "auto",
          .kind = Parameter::Kind::algorithm,
          .step = collective};
}

constexpr Parameter within(Collective collective) {
  if (collective == Collective::allreduce) collective = Collective::reduce;
  if (collective == Collective::allgather) collective = Collective::gather;
  return step("within", "The algorithm within each group", collective);
}

constexpr Parameter across(Collective collective) {
  return step("across", "The algorithm across the leaders of the last level", collective);
}

constexpr Parameter back =
    step("back", "The bcast of the result within each group", Collective::bcast);

bool ends_in_bcast(Collective collective) {
  return collective == Collective::allreduce || collective == Collective::allgather;
}

/// A communicator as groups, each led by its first rank.
class Groups {
 public:
  /// Collective. `comm` stays whole if no level has both several groups and one of several ranks.
  Groups(Comm& comm, const std::vector<Level>& levels) {
    std::vector<int> all(comm.size());
    std::iota(all.begin(), all.end(), 0);
    for (const Level level : levels) {
      members_ = group_by(comm, all, level);
      if (members_.size() == 1 || members_.size() == all.size()) continue;
      std::vector<int> firsts(members_.size());
      std::ranges::transform(members_, firsts.begin(), [](const auto& group) { return group[0]; });
      own_group_ = group_of(comm.rank());
      local = comm.create(members_[own_group_]);
      leaders = comm.create(local->rank() == 0 ? firsts : std::span<const int>{});
      return;
    }
  }

  int group_of(int rank) const {
    const auto holds = [rank](const auto& group) {
      return std::ranges::binary_search(group, rank);
    };
    return static_cast<int>(std::ranges::find_if(members_, holds) - members_.begin());
  }
  int leader_of(int rank) const { return members_[group_of(rank)][0]; }

  /// The position of a rank in this rank's group, or -1.
  int local_rank(int rank) const {
    const auto& own = members_[own_group_];
    const auto place = std::ranges::find(own, rank);
    return place == own.end() ? -1 : static_cast<int>(place - own.begin());
  }

  /// Each group's blocks taken together, where they lie group by group.
  Blocks blocks(std::size_t block_bytes) {
    extents_.clear();
    for (const auto& group : members_) {
      extents_.push_back(
          {extents_.empty() ? 0 : extents_.back().end(), group.size() * block_bytes});
    }
    const auto like_first = [&](Extent extent) { return extent.bytes == extents_[0].bytes; };
    return std::ranges::all_of(extents_, like_first) ? Blocks::equal(extents_[0].bytes)
                                                     : Blocks::varying(extents_);
  }

  /// Whether group by group is rank by rank.
  bool in_rank_order() const {
    return std::ranges::all_of(members_, [](const auto& group) {
      return std::cmp_equal(group.back() - group.front() + 1, group.size());
    });
  }

  /// Calls `visit(rank, position)` for all ranks, group by group.
  template <class Visit>
  void for_each_rank(Visit visit) const {
    int position = 0;
    for (const auto& group : members_) {
      for (const int rank : group) visit(rank, position++);
    }
  }

  std::unique_ptr<Comm> local;    ///< Null if the communicator stayed whole.
  std::unique_ptr<Comm> leaders;  ///< Null unless this rank leads.

 private:
  std::vector<std::vector<int>> members_;
  int own_group_ = 0;
  std::vector<Extent> extents_;
};

class Hierarchy final : public Plan {
 public:
  Hierarchy(Comm& comm, Collective collective, const Arguments& arguments)
      : comm_(comm), groups_(comm, levels_of(arguments)) {
    const Registry& registry = comm.library().registry();
    const auto choice = [&](const Parameter& parameter) {
      return registry.parse_step(parameter, arguments.text(parameter));
    };
    within_ = choice(within(collective));
    across_ = choice(across(collective));
    if (ends_in_bcast(collective)) back_ = choice(back);
    if (groups_.local) across_ = {registry.parse(collective, name).algorithm, arguments};
  }

  void run(const Call& call) override {
    if (!groups_.local) {
      run_on(comm_, across_, call);
      return;
    }
    switch (call.collective) {
      case Collective::bcast: bcast(call); break;
      case Collective::reduce: reduce(call); break;
      case Collective::allreduce: allreduce(call); break;
      case Collective::gather: gather(call); break;
      case Collective::scatter: scatter(call); break;
      case Collective::allgather: allgather(call); break;
      default: barrier(call); break;
    }
  }

 private:
  static void run_on(Comm& comm, const std::optional<Choice>& choice, const Call& call) {
    comm.run(call, choice ? &*choice : nullptr);
  }
  void run_within(const Call& call) { run_on(*groups_.local, within_, call); }
  void run_across(const Call& call) {
    if (leads()) run_on(*groups_.leaders, across_, call);
  }
  bool leads() const { return groups_.leaders != nullptr; }

  void barrier(const Call& call) {
    run_within(call);
    run_across(call);
    run_within(call);
  }

  /// A root that does not lead serves its own group first, and with it its leader.
  void bcast(const Call& call) {
    const int local_root = groups_.local_rank(call.root);
    if (local_root > 0) run_within(Call::bcast(call.out, call.type, local_root));
    run_across(Call::bcast(call.out, call.type, groups_.group_of(call.root)));
    if (local_root <= 0) run_within(Call::bcast(call.out, call.type, 0));
  }

  void reduce(const Call& call) {
    const bool is_root = comm_.rank() == call.root;
    const Scratch aside = comm_.scratch(leads() && !is_root ? call.in.size() : 0, call);
    const Bytes partial = leads() && is_root ? call.out : Bytes(aside);
    run_within(Call::reduce(call.in, partial, call.type, call.reduction, 0));
    run_across(
        Call::reduce(partial, partial, call.type, call.reduction, groups_.group_of(call.root)));
    hand_over(partial, groups_.leader_of(call.root), call.out, call.root);
  }

  void allreduce(const Call& call) {
    run_within(Call::reduce(call.in, call.out, call.type, call.reduction, 0));
    run_across(Call::allreduce(call.out, call.out, call.type, call.reduction));
    run_on(*groups_.local, back_, Call::bcast(call.out, call.type, 0));
  }

  // Blocks travel group by group. The root puts them in rank order where that is another.

  void gather(const Call& call) {
    const int leader = groups_.leader_of(call.root);
    const Blocks blocks = groups_.blocks(call.in.size());
    const Scratch aside = staging(call, call.in.size());
    const Bytes all = comm_.rank() == call.root && aside.empty() ? call.out : Bytes(aside);
    const Bytes group = comm_.rank() == leader ? blocks[groups_.leaders->rank()].of(all) : all;
    run_within(Call::gather(call.in, group, call.out_blocks, 0));
    run_across(Call::gather(group, all, blocks, groups_.group_of(call.root)));
    hand_over(all, leader, all, call.root);
    if (comm_.rank() == call.root && !aside.empty()) put_in_rank_order(call, aside);
  }

  void scatter(const Call& call) {
    const int leader = groups_.leader_of(call.root);
    const Blocks blocks = groups_.blocks(call.out.size());
    const Scratch aside = staging(call, call.out.size());
    const bool is_root = comm_.rank() == call.root;
    if (is_root && !aside.empty()) {
      groups_.for_each_rank([&](int rank, int position) {
        comm_.copy(call.in_blocks[position].of(Bytes(aside)), call.in_block(rank));
      });
    }
    // A root's own buffer is only read: its group's blocks stay in place.
    const Bytes all = is_root && aside.empty()
                          ? Bytes(const_cast<std::byte*>(call.in.data()), call.in.size())
                          : Bytes(aside);
    hand_over(all, call.root, all, leader);
    const Bytes group = comm_.rank() == leader ? blocks[groups_.leaders->rank()].of(all) : all;
    run_across(Call::scatter(all, blocks, group, groups_.group_of(call.root)));
    run_within(Call::scatter(group, call.in_blocks, call.out, 0));
  }

  void allgather(const Call& call) {
    const Blocks blocks = groups_.blocks(call.in.size());
    const bool reorders = leads() && !groups_.in_rank_order();
    const Scratch aside = comm_.scratch(reorders ? call.out.size() : 0, call);
    const Bytes all = reorders ? Bytes(aside) : call.out;
    const Bytes group = leads() ? blocks[groups_.leaders->rank()].of(all) : Bytes{};
    run_within(Call::gather(call.in, group, call.out_blocks, 0));
    run_across(Call::allgather(group, all, blocks));
    if (reorders) put_in_rank_order(call, aside);
    run_on(*groups_.local, back_, Call::bcast(call.out, call.type, 0));
  }

  /// Room for the blocks that pass through this rank in a gather or scatter.
  Scratch staging(const Call& call, std::size_t block_bytes) {
    int blocks = leads() ? groups_.local->size() : 0;
    if (comm_.rank() == groups_.leader_of(call.root)) blocks = comm_.size();
    if (comm_.rank() == call.root) blocks = groups_.in_rank_order() ? 0 : comm_.size();
    return comm_.scratch(blocks * block_bytes, call);
  }

  void put_in_rank_order(const Call& call, ConstBytes by_group) {
    groups_.for_each_rank([&](int rank, int position) {
      comm_.copy(call.out_block(rank), call.out_blocks[position].of(by_group));
    });
  }

  /// Between a root and its leader, unless they are the same.
  void hand_over(ConstBytes data, int from, Bytes room, int to) {
    if (from == to) return;
    if (comm_.rank() == from) comm_.send(data, to);
    if (comm_.rank() == to) comm_.recv(room, from);
  }

  Comm& comm_;
  Groups groups_;
  std::optional<Choice> within_;
  std::optional<Choice> across_;
  std::optional<Choice> back_;
};

}  // namespace

void add_hierarchical(Registry& registry) {
  using enum Collective;
  for (const auto& [collective, fallback] :
       std::initializer_list<std::pair<Collective, std::string_view>>{
           {barrier, ""},
           {bcast, ""},
           {reduce, "in-order_binary"},
           {allreduce, "recursive_doubling"},
           {gather, "basic_linear"},
           {scatter, "linear_nb"},
           {allgather, "ring"}}) {
    std::vector<Parameter> parameters{nest_by, within(collective), across(collective)};
    if (ends_in_bcast(collective)) parameters.push_back(back);
    registry.add({collective, name,
                  "One algorithm within each L3, NUMA node and socket, one across",
                  Implementation([collective](Comm& comm, const Arguments& arguments) {
                    return std::make_unique<Hierarchy>(comm, collective, arguments);
                  }),
                  std::move(parameters), [fallback](const Shape& shape, const Arguments&) {
                    return first_of(unless_commutative(shape, fallback),
                                    unless_blocks_equal(shape, fallback));
                  }});
  }
}

}  // namespace shmsim::collectives
