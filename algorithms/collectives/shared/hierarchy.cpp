// Hierarchical collectives: one algorithm runs within each L3, NUMA node, socket or node, and
// another across their leaders. The steps may be any algorithms that send messages or, within a
// node, use shared memory.
//
// A plan splits its communicator at the smallest level that divides it into non-trivial groups. The
// leaders then run this algorithm recursively at the next level, until no level is left.
#include "shmsim/algorithms/collectives/shared/hierarchy.hpp"

#include "shmsim/algorithms/collectives/common.hpp"
#include "shmsim/algorithms/collectives/shared/groups.hpp"

namespace shmsim::collectives {
namespace {

class Hierarchy final : public Plan {
 public:
  Hierarchy(Comm& comm, const HierarchySteps& steps, const Arguments& arguments)
      : comm_(comm), groups_(comm.once([&] {
          return Groups(
              comm.size(), [&](int rank) { return comm.location(rank); }, levels_of(arguments));
        })) {
    const Registry& registry = comm.library().registry();
    const auto choice = [&](const Parameter& parameter) {
      return registry.parse_step(parameter, arguments.text(parameter));
    };
    within_ = choice(steps.within_step());
    across_ = choice(steps.across_step());
    if (steps.back) back_ = choice(steps.back_step());
    const bool interleaved = steps.is_prefix() && !groups_->in_rank_order();
    if (groups_->count() == 0 || interleaved) {
      fallback_ = registry.parse(steps.across(), steps.fallback);
      if (interleaved && !across_) across_ = fallback_;
      return;
    }
    own_group_ = groups_->group_of(comm.rank());
    local_ = comm.create(groups_->members(own_group_));
    leaders_ = comm.create(local_->rank() == 0 ? groups_->leaders() : std::span<const int>{});
    across_ = {registry.parse(steps.across(), hierarchical_name).algorithm, arguments};
  }

  void run(const Call& call) override {
    if (!local_) return run_whole(call);
    switch (call.collective) {
      case Collective::barrier: return barrier(call);
      case Collective::bcast: return bcast(call);
      case Collective::reduce: return reduce(call);
      case Collective::allreduce: return allreduce(call);
      case Collective::gather: return gather(call);
      case Collective::scatter: return scatter(call);
      case Collective::allgather: return allgather(call);
      case Collective::alltoall: return alltoall(call);
      case Collective::reduce_scatter:
      case Collective::reduce_scatter_block: return reduce_scatter(call);
      case Collective::scan: return scan(call);
      case Collective::exscan: return exscan(call);
    }
  }

 private:
  static void run_on(Comm& comm, const std::optional<Choice>& choice, const Call& call) {
    comm.run(call, choice ? &*choice : nullptr);
  }
  /// Runs the call on a communicator that is not split. If the library selects this algorithm for
  /// every call, `auto` re-enters this function, which then uses the fall-back.
  void run_whole(Call call) {
    call.collective = fallback_->algorithm->collective;
    if (running_) return run_on(comm_, fallback_, call);
    running_ = true;
    run_on(comm_, across_, call);
    running_ = false;
  }
  void run_within(const Call& call) { run_on(*local_, within_, call); }
  void run_back(const Call& call) { run_on(*local_, back_, call); }
  void run_across(const Call& call) {
    if (leads()) run_on(*leaders_, across_, call);
  }
  bool leads() const { return leaders_ != nullptr; }

  void barrier(const Call& call) {
    run_within(call);
    run_across(call);
    run_within(call);
  }

  /// A root that is not a leader first broadcasts within its own group, which reaches its leader.
  void bcast(const Call& call) {
    const int root_group = groups_->group_of(call.root);
    const int local_root = root_group == own_group_ ? groups_->position_of(call.root) : 0;
    if (local_root > 0) run_within(Call::bcast(call.out, call.type, local_root));
    run_across(Call::bcast(call.out, call.type, root_group));
    if (local_root == 0) run_within(Call::bcast(call.out, call.type, 0));
  }

  void reduce(const Call& call) {
    const bool is_root = comm_.rank() == call.root;
    const Scratch aside = comm_.scratch(leads() && !is_root ? call.in.size() : 0, call);
    const Bytes partial = leads() && is_root ? call.out : Bytes(aside);
    run_within(Call::reduce(call.in, partial, call.type, call.reduction, 0));
    run_across(
        Call::reduce(partial, partial, call.type, call.reduction, groups_->group_of(call.root)));
    hand_over(partial, groups_->leader_of(call.root), call.out, call.root);
  }

  void allreduce(const Call& call) {
    run_within(Call::reduce(call.in, call.out, call.type, call.reduction, 0));
    run_across(Call::allreduce(call.out, call.out, call.type, call.reduction));
    run_back(Call::bcast(call.out, call.type, 0));
  }

  /// The leaders scan their groups' totals, and each passes its result on to the next group.
  void scan(const Call& call) {
    run_within(call);
    const Scratch total = comm_.scratch(leads() ? call.in.size() : 0, call);
    const Scratch before = comm_.scratch(call.in.size(), call);
    if (local_->size() == 1) comm_.copy(total, call.out);
    hand_over(call.out, groups_->members(own_group_).back(), total,
              groups_->leader_of(comm_.rank()));
    run_across(Call::scan(total, total, call.type, call.reduction));
    if (leads()) {
      Request receiving = own_group_ > 0 ? leaders_->irecv(before, own_group_ - 1) : Request{};
      if (own_group_ + 1 < groups_->count()) leaders_->send(total, own_group_ + 1);
      leaders_->wait(receiving);
    }
    if (own_group_ == 0) return;
    run_back(Call::bcast(before, call.type, 0));
    comm_.combine(call.out, before, call.out, call);
  }

  /// The leaders run an exscan of their groups' totals, which gives each group its prefix.
  void exscan(const Call& call) {
    const int last = groups_->members(own_group_).back();
    const bool is_last = comm_.rank() == last;
    const Scratch total = comm_.scratch(leads() || is_last ? call.in.size() : 0, call);
    const Scratch before = comm_.scratch(call.in.size(), call);
    if (is_last) comm_.copy(total, call.in);
    run_within(call);
    if (is_last && !leads()) comm_.combine(total, call.out, total, call);
    hand_over(total, last, total, groups_->leader_of(comm_.rank()));
    run_across(Call::exscan(total, before, call.type, call.reduction));
    if (own_group_ == 0) return;
    run_back(Call::bcast(before, call.type, 0));
    if (leads()) return comm_.copy(call.out, before);
    comm_.combine(call.out, before, call.out, call);
  }

  // Blocks travel group by group, and are put in rank order if that differs.

  void gather(const Call& call) {
    const int leader = groups_->leader_of(call.root);
    const Blocks blocks = group_blocks(call.in.size());
    const Scratch aside = staging(call, call.in.size());
    const Bytes all = comm_.rank() == call.root && aside.empty() ? call.out : Bytes(aside);
    const Bytes group = comm_.rank() == leader ? blocks[own_group_].of(all) : all;
    run_within(Call::gather(call.in, group, call.out_blocks, 0));
    run_across(Call::gather(group, all, blocks, groups_->group_of(call.root)));
    hand_over(all, leader, all, call.root);
    if (comm_.rank() == call.root && !aside.empty()) put_in_rank_order(call, aside);
  }

  void scatter(const Call& call) {
    const int leader = groups_->leader_of(call.root);
    const Blocks blocks = group_blocks(call.out.size());
    const Scratch aside = staging(call, call.out.size());
    const bool is_root = comm_.rank() == call.root;
    if (is_root && !aside.empty()) put_in_group_order(aside, call.in, call.in_blocks);
    // A root's own buffer is only read: its group's blocks stay in place.
    const Bytes all = is_root && aside.empty()
                          ? Bytes(const_cast<std::byte*>(call.in.data()), call.in.size())
                          : Bytes(aside);
    hand_over(all, call.root, all, leader);
    const Bytes group = comm_.rank() == leader ? blocks[own_group_].of(all) : all;
    run_across(Call::scatter(all, blocks, group, groups_->group_of(call.root)));
    run_within(Call::scatter(group, call.in_blocks, call.out, 0));
  }

  void allgather(const Call& call) {
    const Blocks blocks = group_blocks(call.in.size());
    const bool reorders = leads() && !groups_->in_rank_order();
    const Scratch aside = comm_.scratch(reorders ? call.out.size() : 0, call);
    const Bytes all = reorders ? Bytes(aside) : call.out;
    const Bytes group = leads() ? blocks[own_group_].of(all) : Bytes{};
    run_within(Call::gather(call.in, group, call.out_blocks, 0));
    run_across(Call::allgather(group, all, blocks));
    if (reorders) put_in_rank_order(call, aside);
    run_back(Call::bcast(call.out, call.type, 0));
  }

  void reduce_scatter(const Call& call) {
    const bool reorders = leads() && !groups_->in_rank_order();
    const Scratch partial = comm_.scratch(leads() ? call.in.size() : 0, call);
    const Scratch aside = comm_.scratch(reorders ? call.in.size() : 0, call);
    const Scratch group = comm_.scratch(leads() ? local_->size() * call.out.size() : 0, call);
    run_within(Call::reduce(call.in, partial, call.type, call.reduction, 0));
    if (reorders) put_in_group_order(aside, partial, call.in_blocks);
    run_across(Call::reduce_scatter(reorders ? aside : partial, group_blocks(call.out.size()),
                                    group, call.type, call.reduction));
    run_back(Call::scatter(group, call.in_blocks, call.out, 0));
  }

  /// A leader holds a matrix of blocks, with a row from each of its members and a column for each
  /// rank. It cuts the matrix into one tile for each group, and the leaders exchange each tile as
  /// one message.
  void alltoall(const Call& call) {
    const std::size_t block_bytes = call.out_blocks.block_bytes();
    const Blocks rows = Blocks::equal(comm_.size() * block_bytes);
    const std::size_t matrix_bytes = leads() ? local_->size() * rows.block_bytes() : 0;
    const Scratch arrived = comm_.scratch(matrix_bytes, call);
    const Scratch leaving = comm_.scratch(matrix_bytes, call);
    const Blocks tile_blocks = group_blocks(local_->size() * block_bytes);

    run_within(Call::gather(call.in.first(rows.block_bytes()), arrived, rows, 0));
    if (leads()) {
      cut_into_tiles(leaving, arrived, Blocks::equal(block_bytes));
      run_across(Call::alltoall(leaving, tile_blocks, arrived, tile_blocks));
      join_tiles(leaving, arrived, Blocks::equal(block_bytes));
    }
    run_back(Call::scatter(leaving, rows, call.out.first(rows.block_bytes()), 0));
  }

  /// Within a tile, the blocks are ordered by receiver and then by sender.
  void cut_into_tiles(Bytes tiles, ConstBytes matrix, const Blocks& blocks) {
    int next = 0;
    for (const int receiver : groups_->order()) {
      for (int sender = 0; sender < local_->size(); ++sender) {
        comm_.copy(blocks[next++].of(tiles), blocks[sender * comm_.size() + receiver].of(matrix));
      }
    }
  }

  /// Makes a row for each member out of the tiles that have arrived.
  void join_tiles(Bytes matrix, ConstBytes tiles, const Blocks& blocks) {
    int next = 0;
    for (int group = 0; group < groups_->count(); ++group) {
      for (int receiver = 0; receiver < local_->size(); ++receiver) {
        for (const int sender : groups_->members(group)) {
          comm_.copy(blocks[receiver * comm_.size() + sender].of(matrix), blocks[next++].of(tiles));
        }
      }
    }
  }

  /// Returns one block for each group on a leader. The other ranks do not need them.
  Blocks group_blocks(std::size_t block_bytes) {
    return leads() ? groups_->blocks(block_bytes, extents_) : Blocks();
  }

  /// A buffer for the blocks that pass through this rank in a gather or scatter.
  Scratch staging(const Call& call, std::size_t block_bytes) {
    int blocks = leads() ? local_->size() : 0;
    if (comm_.rank() == groups_->leader_of(call.root)) blocks = comm_.size();
    if (comm_.rank() == call.root) blocks = groups_->in_rank_order() ? 0 : comm_.size();
    return comm_.scratch(blocks * block_bytes, call);
  }

  void put_in_rank_order(const Call& call, ConstBytes by_group) {
    for (int position = 0; const int rank : groups_->order()) {
      comm_.copy(call.out_block(rank), call.out_blocks[position++].of(by_group));
    }
  }

  void put_in_group_order(Bytes by_group, ConstBytes by_rank, const Blocks& blocks) {
    for (int position = 0; const int rank : groups_->order()) {
      comm_.copy(blocks[position++].of(by_group), blocks[rank].of(by_rank));
    }
  }

  /// Sends data between a rank and its leader. Does nothing if they are the same rank.
  void hand_over(ConstBytes data, int from, Bytes buffer, int to) {
    if (from == to) return;
    if (comm_.rank() == from) comm_.send(data, to);
    if (comm_.rank() == to) comm_.recv(buffer, from);
  }

  Comm& comm_;
  std::shared_ptr<const Groups> groups_;
  int own_group_ = 0;
  std::unique_ptr<Comm> local_;    // Null if the communicator is not split.
  std::unique_ptr<Comm> leaders_;  // Null unless this rank leads.
  std::vector<Extent> extents_;
  std::optional<Choice> within_;
  std::optional<Choice> across_;
  std::optional<Choice> back_;
  std::optional<Choice> fallback_;
  bool running_ = false;
};

}  // namespace

void add_hierarchical(Registry& registry) {
  for (const HierarchySteps& steps : hierarchy_steps) {
    std::vector<Parameter> parameters{nest_by, steps.within_step(), steps.across_step()};
    if (steps.back) parameters.push_back(steps.back_step());
    registry.add({steps.collective, hierarchical_name,
                  "One algorithm within each L3, NUMA node, socket and node, one across",
                  PlanFactory([&steps](Comm& comm, const Arguments& arguments) {
                    return std::make_unique<Hierarchy>(comm, steps, arguments);
                  }),
                  std::move(parameters), [&steps](const Shape& shape, const Arguments&) {
                    return first_of(unless_commutative(shape, steps.fallback),
                                    unless_blocks_equal(shape, steps.fallback));
                  }});
  }
}

}  // namespace shmsim::collectives
