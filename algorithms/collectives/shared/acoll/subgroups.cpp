// acoll's gather, allgather and alltoall. Blocks must stay in rank order, so these divide the ranks
// into subgroups of consecutive numbers. With one rank for each core, in order, those are the L3s.
#include "shmsim/algorithms/collectives/shared/acoll/steps.hpp"

namespace shmsim::collectives {
namespace {

constexpr Parameter acoll_subgroup{
    .name = "subgroup", .help = "Ranks in a subgroup", .preset = "8", .min = 1, .max = 4096};
constexpr Parameter acoll_node{.name = "node",
                               .help = "Ranks whose subgroups report to one rank",
                               .preset = "128",
                               .min = 1,
                               .max = 4096};

/// The aligned run of `span` ranks that holds `rank`, cut off at `ranks`.
RankRange run_around(int rank, int span, int ranks) {
  const int first = rank - rank % span;
  return {first, std::min(first + span, ranks)};
}

Extent blocks_in(RankRange range, std::size_t block_bytes) {
  return {range.first * block_bytes, range.size() * block_bytes};
}

/// The ranks from `first` up to `end` that are `stride` apart.
std::vector<int> every_nth(int first, int end, int stride) {
  std::vector<int> ranks;
  for (int rank = first; rank < end; rank += stride) ranks.push_back(rank);
  return ranks;
}

/// Three linear gathers: within each subgroup, within each run of `node` ranks, and over all. The
/// root leads the runs that hold it, and the first rank leads any other.
void gather_by_subgroups(Comm& comm, const Call& call, const Arguments& arguments) {
  const int rank = comm.rank();
  const std::size_t bytes = call.in.size();
  const int subgroup = arguments.integer(acoll_subgroup);
  const auto node = static_cast<int>(round_up(arguments[acoll_node], subgroup));
  const auto all = static_cast<int>(round_up(comm.size(), node));
  const bool is_flat = all >= 8 * node && bytes < 256 * kib;
  const std::array spans = is_flat ? std::array{all, all, all} : std::array{subgroup, node, all};
  const auto leader_of = [&](int member, int span) {
    return member / span == call.root / span ? call.root : member - member % span;
  };
  if (leader_of(rank, spans[0]) != rank) return comm.send(call.in, leader_of(rank, spans[0]));

  const bool is_root = rank == call.root;
  const int held = leader_of(rank, spans[1]) == rank ? spans[1] : spans[0];
  const Scratch aside = comm.scratch(is_root ? 0 : held * bytes, call);
  const auto place_of = [&](int member, int span) {
    Extent blocks = blocks_in(run_around(member, span, comm.size()), bytes);
    if (!is_root) blocks.offset -= rank * bytes;
    return blocks.of(is_root ? call.out : Bytes(aside));
  };
  comm.copy(place_of(rank, 1), call.in);
  for (int inner = 1; const int span : spans) {
    if (leader_of(rank, span) != rank)
      return comm.send(place_of(rank, inner), leader_of(rank, span));
    const RankRange run = run_around(rank, span, comm.size());
    for (int first = run.first; first < run.end; first += inner) {
      const int sender = leader_of(first, inner);
      if (sender != rank) comm.recv(place_of(first, inner), sender);
    }
    inner = span;
  }
}

constexpr Parameter acoll_pattern{.name = "pattern",
                                  .help = "Subgroups, or another allgather over all ranks",
                                  .preset = "subgroups",
                                  .kind = Parameter::Kind::word,
                                  .words = "subgroups|ring|linear"};

/// An allgather within each subgroup, and one among their leaders. Each leader then broadcasts the
/// blocks below and above its subgroup's. Whatever the pattern, acoll ends with a linear barrier.
class AcollAllgather final : public Plan {
 public:
  AcollAllgather(Comm& comm, const Arguments& arguments)
      : ranks_(comm.size()),
        subgroup_(arguments.integer(acoll_subgroup)),
        own_(run_around(comm.rank(), subgroup_, ranks_)),
        barrier_(basic_step(comm, Collective::barrier, "linear")) {
    if (const std::string& pattern = arguments.text(acoll_pattern); pattern != "subgroups") {
      over_all_ = basic_step(comm, Collective::allgather, pattern);
      return;
    }
    const bool leads = comm.rank() == own_.first;
    members_ = comm.create(every_nth(own_.first, own_.end, 1));
    leaders_ = comm.create(every_nth(0, leads ? ranks_ : 0, subgroup_));
    within_ = allgather_on(*members_, own_.size() == subgroup_);
    if (leads) across_ = allgather_on(*leaders_, ranks_ % subgroup_ == 0);
    short_bcast_ = basic_step(*members_, Collective::bcast, "binomial");
    long_bcast_ = basic_step(*members_, Collective::bcast, "basic_linear");
  }

  void run(const Call& call) override {
    if (over_all_) {
      over_all_->run(call);
    } else {
      in_subgroups(call);
    }
    barrier_->run(Call::barrier());
  }

 private:
  static std::unique_ptr<Plan> allgather_on(Comm& comm, bool is_regular) {
    const bool doubles = is_regular && power_of_two_in(comm.size()) == comm.size();
    return basic_step(comm, Collective::allgather, doubles ? "recursive_doubling" : "ring");
  }

  void in_subgroups(const Call& call) {
    const std::size_t bytes = call.in.size();
    const Bytes own = blocks_in(own_, bytes).of(call.out);
    within_->run(Call::allgather(call.in, own, call.out_blocks));
    if (across_) {
      extents_.clear();
      for (int first = 0; first < ranks_; first += subgroup_) {
        extents_.push_back(blocks_in(run_around(first, subgroup_, ranks_), bytes));
      }
      across_->run(Call::allgather(own, call.out, Blocks::varying(extents_)));
    }
    for (const RankRange others : {RankRange{0, own_.first}, RankRange{own_.end, ranks_}}) {
      const Bytes data = blocks_in(others, bytes).of(call.out);
      if (data.empty()) continue;
      (data.size() <= 8 * kib ? short_bcast_ : long_bcast_)->run(Call::bcast(data, Type::int8, 0));
    }
  }

  int ranks_;
  int subgroup_;
  RankRange own_;
  std::unique_ptr<Comm> members_;
  std::unique_ptr<Comm> leaders_;
  std::vector<Extent> extents_;
  std::unique_ptr<Plan> barrier_;
  std::unique_ptr<Plan> over_all_;
  std::unique_ptr<Plan> within_;
  std::unique_ptr<Plan> across_;
  std::unique_ptr<Plan> short_bcast_;
  std::unique_ptr<Plan> long_bcast_;
};

constexpr Parameter acoll_split{
    .name = "split", .help = "Alltoalls that run side by side", .preset = "2", .min = 2, .max = 64};
constexpr Parameter acoll_limit{
    "limit", "Larger blocks go by `linear`; 0 for 512 to 4K, by the placement", "0"};

/// The limit if most ranks share an L3, a NUMA node, a socket, a node or nothing with the next
/// rank.
constexpr std::array<std::size_t, 5> limits_by_distance{4 * kib, 2 * kib, kib, kib, 512};

std::size_t limit_by_placement(const Comm& comm) {
  std::array<int, limits_by_distance.size()> ranks_at{};
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Location here = comm.location(rank);
    const Location next = comm.location((rank + 1) % comm.size());
    const auto level = static_cast<std::size_t>(std::max(distance(here, next), Level::l3));
    ++ranks_at[here.node == next.node ? level - 1 : ranks_at.size() - 1];
  }
  return limits_by_distance[std::ranges::max_element(ranks_at) - ranks_at.begin()];
}

/// The parallel split. Ranks are laid out in rows of `split`. Each column runs a linear alltoall of
/// whole rows' blocks, and each row then sorts out its own. That takes P / split + split - 2
/// messages, not P - 1. One rank may be left over, which the subgroups' leaders then serve.
class AcollAlltoall final : public Plan {
 public:
  AcollAlltoall(Comm& comm, const Arguments& arguments)
      : comm_(comm),
        subgroup_(arguments.integer(acoll_subgroup)),
        split_(arguments.integer(acoll_split)),
        limit_(arguments[acoll_limit]),
        linear_(basic_step(comm, Collective::alltoall, "linear")) {
    if (limit_ == 0) limit_ = *comm.once([&] { return limit_by_placement(comm); });
    while (comm.size() % split_ > 1) split_ /= 2;
    in_rows_ = comm.size() - comm.size() % split_;
    column_ =
        comm.create(every_nth(comm.rank() % split_, comm.rank() < in_rows_ ? in_rows_ : 0, split_));
    if (column_) along_column_ = basic_step(*column_, Collective::alltoall, "linear");
  }

  void run(const Call& call) override {
    const std::size_t bytes = call.out_blocks.block_bytes();
    if (bytes > limit_) return linear_->run(call);
    const Scratch work = comm_.scratch(comm_.size() * bytes, call);
    if (column_) {
      const Blocks rows = Blocks::equal(split_ * bytes);
      along_column_->run(Call::alltoall(call.in, rows, call.out, rows));
      along_row(call, work);
    }
    if (comm_.rank() == in_rows_) {
      reach_leaders(call);
    } else if (in_rows_ < comm_.size()) {
      serve_last_rank(call, work);
    }
  }

 private:
  /// Block k of each row of the output belongs to the rank in column k of this rank's row.
  void along_row(const Call& call, Bytes work) {
    const int rows = in_rows_ / split_;
    const int own = comm_.rank() % split_;
    const Blocks& blocks = call.out_blocks;
    const Blocks parcels = Blocks::equal(rows * blocks.block_bytes());
    const Bytes packed = parcels[0].of(work);
    for (int step = 1; step < split_; ++step) {
      const int to = (own + step) % split_;
      const int from = (own + split_ - step) % split_;
      for (int row = 0; row < rows; ++row) {
        comm_.copy(blocks[row].of(packed), call.out_block(row * split_ + to));
      }
      comm_.sendrecv(packed, comm_.rank() - own + to, parcels[step].of(work),
                     comm_.rank() - own + from);
    }
    for (int step = 1; step < split_; ++step) {
      const int from = (own + split_ - step) % split_;
      for (int row = 0; row < rows; ++row) {
        comm_.copy(call.out_block(row * split_ + from), blocks[row].of(parcels[step].of(work)));
      }
    }
  }

  void reach_leaders(const Call& call) {
    const auto blocks_from = [&](int leader) {
      return blocks_in(run_around(leader, subgroup_, in_rows_), call.out_blocks.block_bytes());
    };
    comm_.copy(call.out_block(in_rows_), call.in_block(in_rows_));
    for (int leader = 0; leader < in_rows_; leader += subgroup_) {
      comm_.send(blocks_from(leader).of(call.in), leader);
    }
    for (int leader = 0; leader < in_rows_; leader += subgroup_) {
      comm_.recv(blocks_from(leader).of(call.out), leader);
    }
  }

  void serve_last_rank(const Call& call, Bytes work) {
    const int last = in_rows_;
    const RankRange own = run_around(comm_.rank(), subgroup_, in_rows_);
    if (comm_.rank() != own.first) {
      comm_.recv(call.out_block(last), own.first);
      comm_.send(call.in_block(last), own.first);
      return;
    }
    const Bytes all = work.first(own.size() * call.out_blocks.block_bytes());
    const auto block_of = [&](int rank) { return call.out_blocks[rank - own.first].of(all); };
    comm_.recv(all, last);
    comm_.copy(call.out_block(last), block_of(own.first));
    for (int rank = own.first + 1; rank < own.end; ++rank) comm_.send(block_of(rank), rank);
    comm_.copy(block_of(own.first), call.in_block(last));
    for (int rank = own.first + 1; rank < own.end; ++rank) comm_.recv(block_of(rank), rank);
    comm_.send(all, last);
  }

  Comm& comm_;
  int subgroup_;
  int split_;
  std::size_t limit_;
  int in_rows_ = 0;
  std::unique_ptr<Comm> column_;  // Null on the rank that is left over.
  std::unique_ptr<Plan> linear_;
  std::unique_ptr<Plan> along_column_;
};

MaybeRefusal unless_split_fits(const Shape& shape, const Arguments& arguments) {
  const std::size_t limit =
      arguments[acoll_limit] > 0 ? arguments[acoll_limit] : limits_by_distance.front();
  return first_of(
      first_of(unless(!shape.swap_in_place, "needs separate buffers", "inplace"),
               unless_blocks_equal(shape, "linear")),
      first_of(unless(shape.ranks >= 4, "needs four ranks", "linear"),
               unless(shape.bytes <= limit, "needs blocks within its limit", "linear")));
}

}  // namespace

void add_acoll_subgroups(Registry& registry) {
  registry.add({Collective::gather,
                "acoll",
                "acoll's: linear within each subgroup, then among their leaders",
                gather_by_subgroups,
                {acoll_subgroup, acoll_node},
                falls_back_to("basic_linear", unless_blocks_equal)});
  registry.add({Collective::allgather,
                "acoll",
                "acoll's: within subgroups, among their leaders, and back",
                factory_of<AcollAllgather>(),
                {acoll_subgroup, acoll_pattern},
                falls_back_to("ring", unless_blocks_equal)});
  registry.add({Collective::alltoall,
                "acoll",
                "acoll's: among every k-th rank, then among k neighbours",
                factory_of<AcollAlltoall>(),
                {acoll_split, acoll_limit, acoll_subgroup},
                unless_split_fits});
}

}  // namespace shmsim::collectives
