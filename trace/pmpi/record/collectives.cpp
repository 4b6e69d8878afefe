// Records collectives.
#include <numeric>

#include "collective_forms.hpp"
#include "shmsim/algorithms/call.hpp"
#include "type_map.hpp"

namespace shmsim::pmpi {
namespace {

template <class Counts, class Types = MPI_Datatype>
struct Side {
  static constexpr bool varies = std::is_pointer_v<Counts>;

  TypeMap block(int rank) const {
    return TypeMap::of(count_for(rank, counts), type_for(rank, types));
  }

  const void* buffer;
  Counts counts;
  Types types;
};

using One = Side<MPI_Count>;

template <class Counts, class Types>
Side<Counts, Types> side(const void* buffer, Counts counts, Types types) {
  return {buffer, counts, types};
}

/// One side of a call, as an action holds it.
struct Data {
  explicit Data(const TypeMap& block, int blocks = 1)
      : bytes(blocks * block.bytes()), layout(block.layout()) {}

  /// The blocks of all ranks, with the layout of the largest. If they vary, their sizes are
  /// appended to `sizes`.
  Data(const auto& side, int ranks, std::vector<std::uint64_t>& sizes)
      : Data(side.block(0), ranks) {
    if (!side.varies) return;
    for (int rank = 0; rank < ranks; ++rank) sizes.push_back(side.block(rank).bytes());
    bytes = std::reduce(sizes.begin(), sizes.end());
    layout = side.block(static_cast<int>(std::ranges::max_element(sizes) - sizes.begin())).layout();
  }

  std::uint64_t bytes;
  recording::BlockLayout layout;
};

/// Describes one call. Arguments that MPI ignores on this rank are never looked at.
class CollectiveAction {
 public:
  CollectiveAction(Recorder& recorder, Collective collective, MPI_Comm comm,
                   std::optional<int> root = {})
      : recorder_(recorder),
        event_(recorder.event()),
        rank_(ask(REAL(Comm_rank), comm)),
        size_(ask(REAL(Comm_size), comm)),
        peers_(size_),
        is_root_(root.value_or(rank_) == rank_),
        action_{.kind = Kind::collective,
                .comm = recorder.number(comm),
                .peer = root ? static_cast<std::uint32_t>(*root) : none,
                .operation = static_cast<std::uint64_t>(collective)} {
    if (ask(REAL(Comm_test_inter), comm) == 0) return;
    peers_ = ask(REAL(Comm_remote_size), comm);
    if (!root) return;
    is_root_ = root == MPI_ROOT;
    is_member_ = !is_root_ && root != MPI_PROC_NULL;
    if (!is_member_)
      action_.peer = is_root_ ? recording::root_is_self : recording::root_in_own_group;
  }

  CollectiveAction& flag(Action::Flag flag, bool applies = true) {
    if (applies) action_.flags |= flag;
    return *this;
  }

  CollectiveAction& bcast(const One& data) {
    if (!is_root_ && !is_member_) return *this;
    action_.out_address = address_of(data.buffer);
    is_root_ ? input(Data(data.block(0))) : output(Data(data.block(0)));
    return *this;
  }

  CollectiveAction& reduce(const void* in, const One& out, MPI_Op op) {
    if (!is_root_ && !is_member_) return *this;
    reduction(is_member_ ? in : nullptr, is_root_ ? out.buffer : nullptr, out.types, op);
    const Data vector(out.block(0));
    if (is_member_) input(vector);
    if (is_root_) output(vector);
    return *this;
  }

  CollectiveAction& reduce_scatter(const void* in, const auto& out, MPI_Op op) {
    reduction(in, out.buffer, out.types, op);
    input({out, size_, event_.in_blocks});
    output(Data(out.block(rank_)));
    return flag(Action::blocks_vary, out.varies);
  }

  CollectiveAction& gather(const One& in, const auto& out) {
    buffers(is_member_ ? in.buffer : nullptr, is_root_ ? out.buffer : nullptr);
    if (is_member_) input(Data(action_.has(Action::in_place) ? out.block(rank_) : in.block(0)));
    if (is_root_) output({out, peers_, event_.out_blocks});
    return flag(Action::blocks_vary, out.varies);
  }

  CollectiveAction& scatter(const auto& in, const One& out) {
    buffers(is_root_ ? in.buffer : nullptr, is_member_ ? out.buffer : nullptr);
    if (is_root_) input({in, peers_, event_.in_blocks});
    if (is_member_) output(Data(action_.has(Action::in_place) ? in.block(rank_) : out.block(0)));
    return flag(Action::blocks_vary, in.varies);
  }

  CollectiveAction& alltoall(const auto& in, const auto& out) {
    buffers(in.buffer, out.buffer);
    input({action_.has(Action::in_place) ? out : in, peers_, event_.in_blocks});
    output({out, peers_, event_.out_blocks});
    return flag(Action::blocks_vary, out.varies);
  }

  void add() { recorder_.add(action_); }

  void add(const MPI_Request* request) {
    action_.kind = Kind::start_collective;
    recorder_.start({action_}, *request);
  }

  void add(MPI_Info /*info*/, const MPI_Request* request) {
    action_.kind = Kind::start_collective;
    action_.tag = recorder_.next_persistent_tag(action_.comm);
    recorder_.prepare({{action_},
                       action_.comm,
                       std::exchange(event_.in_blocks, {}),
                       std::exchange(event_.out_blocks, {})},
                      *request);
  }

 private:
  void input(const Data& data) {
    action_.bytes = data.bytes;
    action_.layout = data.layout;
  }

  void output(const Data& data) {
    action_.out_bytes = data.bytes;
    action_.out_layout = data.layout;
  }

  void buffers(const void* in, const void* out) {
    flag(Action::in_place, in == MPI_IN_PLACE || out == MPI_IN_PLACE);
    action_.address = address_of(in == MPI_IN_PLACE ? out : in);
    action_.out_address = address_of(out == MPI_IN_PLACE ? in : out);
  }

  void reduction(const void* in, const void* out, MPI_Datatype type, MPI_Op op) {
    const std::array built_in{MPI_SUM, MPI_MAX, MPI_MIN,  MPI_PROD, MPI_LAND,   MPI_BAND,
                              MPI_LOR, MPI_BOR, MPI_LXOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC};
    buffers(in, out);
    action_.element_bytes = bytes_in(1, type);
    flag(Action::user_reduction, std::ranges::count(built_in, op) == 0);
    flag(Action::noncommutative, ask(REAL(Op_commutative), op) == 0);
  }

  Recorder& recorder_;
  recording::Event& event_;
  int rank_;
  int size_;
  int peers_;  // The size of the remote group, or else of the communicator.
  bool is_root_;
  // Whether the rank sends to the root or receives from it. In an intercommunicator the root's
  // group does not.
  bool is_member_ = true;
  Action action_;
};

constexpr auto barrier = collective<0>([](Recorder& to, MPI_Comm comm, auto... form) {
  CollectiveAction(to, Collective::barrier, comm).add(form...);
});

constexpr auto bcast = collective<4>([](Recorder& to, void* data, MPI_Count count, auto type,
                                        int root, MPI_Comm comm, auto... form) {
  CollectiveAction(to, Collective::bcast, comm, root).bcast({data, count, type}).add(form...);
});

constexpr auto reduce =
    collective<6>([](Recorder& to, auto in, auto out, MPI_Count count, auto type, MPI_Op op,
                     int root, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::reduce, comm, root)
          .reduce(in, {out, count, type}, op)
          .add(form...);
    });

constexpr auto unrooted(Collective which, bool exclusive = false) {
  return collective<5>([=](Recorder& to, auto in, auto out, MPI_Count count, auto type, MPI_Op op,
                           MPI_Comm comm, auto... form) {
    CollectiveAction(to, which, comm)
        .flag(Action::exclusive, exclusive)
        .reduce(in, {out, count, type}, op)
        .add(form...);
  });
}

constexpr auto reduce_scatter =
    collective<5>([](Recorder& to, auto in, auto out, auto counts, auto type, MPI_Op op,
                     MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::reduce_scatter, comm)
          .reduce_scatter(in, side(out, counts, type), op)
          .add(form...);
    });

constexpr auto gather =
    collective<7>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, int root, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::gather, comm, root)
          .gather({in, count, type}, One{out, out_count, out_type})
          .add(form...);
    });

constexpr auto gatherv =
    collective<8>([](Recorder& to, auto in, MPI_Count count, auto type, auto out, auto counts, auto,
                     auto out_type, int root, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::gather, comm, root)
          .gather({in, count, type}, side(out, counts, out_type))
          .add(form...);
    });

constexpr auto allgather =
    collective<6>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::allgather, comm)
          .gather({in, count, type}, One{out, out_count, out_type})
          .add(form...);
    });

constexpr auto allgatherv =
    collective<7>([](Recorder& to, auto in, MPI_Count count, auto type, auto out, auto counts, auto,
                     auto out_type, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::allgather, comm)
          .gather({in, count, type}, side(out, counts, out_type))
          .add(form...);
    });

constexpr auto scatter =
    collective<7>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, int root, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::scatter, comm, root)
          .scatter(One{in, count, type}, {out, out_count, out_type})
          .add(form...);
    });

constexpr auto scatterv =
    collective<8>([](Recorder& to, auto in, auto counts, auto, auto type, auto out,
                     MPI_Count out_count, auto out_type, int root, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::scatter, comm, root)
          .scatter(side(in, counts, type), {out, out_count, out_type})
          .add(form...);
    });

constexpr auto alltoall =
    collective<6>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::alltoall, comm)
          .alltoall(One{in, count, type}, One{out, out_count, out_type})
          .add(form...);
    });

constexpr auto alltoallv =
    collective<8>([](Recorder& to, auto in, auto counts, auto, auto types, auto out,
                     auto out_counts, auto, auto out_types, MPI_Comm comm, auto... form) {
      CollectiveAction(to, Collective::alltoall, comm)
          .alltoall(side(in, counts, types), side(out, out_counts, out_types))
          .add(form...);
    });

}  // namespace

SHMSIM_RECORD(Barrier, 1, barrier)
SHMSIM_RECORD(Ibarrier, 2, barrier)
SHMSIM_RECORD_PERSISTENT(Barrier, 1, barrier)
SHMSIM_RECORD_COLLECTIVE(Bcast, Ibcast, 5, bcast)
SHMSIM_RECORD_COLLECTIVE(Reduce, Ireduce, 7, reduce)
SHMSIM_RECORD_COLLECTIVE(Allreduce, Iallreduce, 6, unrooted(Collective::allreduce))
SHMSIM_RECORD_COLLECTIVE(Scan, Iscan, 6, unrooted(Collective::scan))
SHMSIM_RECORD_COLLECTIVE(Exscan, Iexscan, 6, unrooted(Collective::scan, /*exclusive=*/true))
SHMSIM_RECORD_COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, reduce_scatter)
SHMSIM_RECORD_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, reduce_scatter)
SHMSIM_RECORD_COLLECTIVE(Gather, Igather, 8, gather)
SHMSIM_RECORD_COLLECTIVE(Gatherv, Igatherv, 9, gatherv)
SHMSIM_RECORD_COLLECTIVE(Allgather, Iallgather, 7, allgather)
SHMSIM_RECORD_COLLECTIVE(Allgatherv, Iallgatherv, 8, allgatherv)
SHMSIM_RECORD_COLLECTIVE(Scatter, Iscatter, 8, scatter)
SHMSIM_RECORD_COLLECTIVE(Scatterv, Iscatterv, 9, scatterv)
SHMSIM_RECORD_COLLECTIVE(Alltoall, Ialltoall, 7, alltoall)
SHMSIM_RECORD_COLLECTIVE(Alltoallv, Ialltoallv, 9, alltoallv)
SHMSIM_RECORD_COLLECTIVE(Alltoallw, Ialltoallw, 9, alltoallv)

}  // namespace shmsim::pmpi
