// Records collectives. A non-blocking one has the arguments of the blocking one, plus a request.
#include <numeric>

#include "recorder.hpp"
#include "shmsim/algorithms/call.hpp"

namespace shmsim::pmpi {
namespace {

// The count and the type of a send or receive side are each a single value, or an array by rank.

MPI_Count count_for(int /*rank*/, MPI_Count count) {
  return count;
}
MPI_Count count_for(int rank, const auto* counts) {
  return counts[rank];
}
MPI_Datatype type_for(int /*rank*/, MPI_Datatype type) {
  return type;
}
MPI_Datatype type_for(int rank, const MPI_Datatype* types) {
  return types[rank];
}

template <class Counts, class Types = MPI_Datatype>
struct Side {
  static constexpr bool varies = std::is_pointer_v<Counts>;

  std::size_t block(int rank) const {
    return bytes_in(count_for(rank, counts), type_for(rank, types));
  }

  /// Returns the total bytes. If the blocks vary, it also appends their sizes to `blocks`.
  std::size_t total(int ranks, std::vector<std::uint64_t>& blocks) const {
    if (!varies) return ranks * block(0);
    for (int rank = 0; rank < ranks; ++rank) blocks.push_back(block(rank));
    return std::reduce(blocks.begin(), blocks.end());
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

/// Describes one call. Arguments that MPI ignores on this rank are never looked at.
class CollectiveAction {
 public:
  CollectiveAction(Recorder& recorder, Collective collective, MPI_Comm comm, int root = -1)
      : recorder_(recorder),
        event_(recorder.event()),
        rank_(ask(REAL(Comm_rank), comm)),
        size_(ask(REAL(Comm_size), comm)),
        is_root_(root < 0 || root == rank_),
        action_{.kind = Kind::collective,
                .comm = recorder.number(comm),
                .peer = static_cast<std::uint32_t>(root),
                .operation = static_cast<std::uint64_t>(collective)} {}

  CollectiveAction& flag(Action::Flag flag, bool applies = true) {
    if (applies) action_.flags |= flag;
    return *this;
  }

  CollectiveAction& bcast(const One& data) {
    action_.out_address = address_of(data.buffer);
    (is_root_ ? action_.bytes : action_.out_bytes) = data.block(0);
    return *this;
  }

  CollectiveAction& reduce(const void* in, const One& out, MPI_Op op) {
    reduction(in, is_root_ ? out.buffer : nullptr, out.types, op);
    action_.bytes = out.block(0);
    if (is_root_) action_.out_bytes = action_.bytes;
    return *this;
  }

  CollectiveAction& reduce_scatter(const void* in, const auto& out, MPI_Op op) {
    reduction(in, out.buffer, out.types, op);
    action_.bytes = out.total(size_, event_.in_blocks);
    action_.out_bytes = out.block(rank_);
    return flag(Action::blocks_vary, out.varies);
  }

  CollectiveAction& gather(const One& in, const auto& out) {
    buffers(in.buffer, is_root_ ? out.buffer : nullptr);
    action_.bytes = action_.has(Action::in_place) ? out.block(rank_) : in.block(0);
    if (is_root_) action_.out_bytes = out.total(size_, event_.out_blocks);
    return flag(Action::blocks_vary, out.varies);
  }

  CollectiveAction& scatter(const auto& in, const One& out) {
    buffers(is_root_ ? in.buffer : nullptr, out.buffer);
    if (is_root_) action_.bytes = in.total(size_, event_.in_blocks);
    action_.out_bytes = action_.has(Action::in_place) ? in.block(rank_) : out.block(0);
    return flag(Action::blocks_vary, in.varies);
  }

  CollectiveAction& alltoall(const auto& in, const auto& out) {
    buffers(in.buffer, out.buffer);
    action_.bytes = (action_.has(Action::in_place) ? out : in).total(size_, event_.in_blocks);
    action_.out_bytes = out.total(size_, event_.out_blocks);
    return flag(Action::blocks_vary, out.varies);
  }

  void add() { recorder_.add(action_); }
  void add(const MPI_Request* request) {
    action_.kind = Kind::start_collective;
    recorder_.start(action_, *request);
  }

 private:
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
  bool is_root_;
  Action action_;
};

/// Like `after`, but marks a call on an intercommunicator as unrecorded. Its arguments have a
/// different meaning, so they are not read.
template <std::size_t comm_at>
constexpr auto collective(auto describe) {
  return after([describe](Recorder& recorder, auto... arguments) {
    if (recorder.number(std::get<comm_at>(std::tie(arguments...))) != none) {
      describe(recorder, arguments...);
    } else {
      recorder.event().unrecorded = true;
    }
  });
}

constexpr auto barrier = collective<0>([](Recorder& to, MPI_Comm comm, auto... request) {
  CollectiveAction(to, Collective::barrier, comm).add(request...);
});

constexpr auto bcast = collective<4>([](Recorder& to, void* data, MPI_Count count, auto type,
                                        int root, MPI_Comm comm, auto... request) {
  CollectiveAction(to, Collective::bcast, comm, root).bcast({data, count, type}).add(request...);
});

constexpr auto reduce =
    collective<6>([](Recorder& to, auto in, auto out, MPI_Count count, auto type, MPI_Op op,
                     int root, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::reduce, comm, root)
          .reduce(in, {out, count, type}, op)
          .add(request...);
    });

constexpr auto unrooted(Collective which, bool exclusive = false) {
  return collective<5>([=](Recorder& to, auto in, auto out, MPI_Count count, auto type, MPI_Op op,
                           MPI_Comm comm, auto... request) {
    CollectiveAction(to, which, comm)
        .flag(Action::exclusive, exclusive)
        .reduce(in, {out, count, type}, op)
        .add(request...);
  });
}

constexpr auto reduce_scatter =
    collective<5>([](Recorder& to, auto in, auto out, auto counts, auto type, MPI_Op op,
                     MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::reduce_scatter, comm)
          .reduce_scatter(in, side(out, counts, type), op)
          .add(request...);
    });

constexpr auto gather =
    collective<7>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, int root, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::gather, comm, root)
          .gather({in, count, type}, One{out, out_count, out_type})
          .add(request...);
    });

constexpr auto gatherv =
    collective<8>([](Recorder& to, auto in, MPI_Count count, auto type, auto out, auto counts, auto,
                     auto out_type, int root, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::gather, comm, root)
          .gather({in, count, type}, side(out, counts, out_type))
          .add(request...);
    });

constexpr auto allgather =
    collective<6>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::allgather, comm)
          .gather({in, count, type}, One{out, out_count, out_type})
          .add(request...);
    });

constexpr auto allgatherv =
    collective<7>([](Recorder& to, auto in, MPI_Count count, auto type, auto out, auto counts, auto,
                     auto out_type, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::allgather, comm)
          .gather({in, count, type}, side(out, counts, out_type))
          .add(request...);
    });

constexpr auto scatter =
    collective<7>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, int root, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::scatter, comm, root)
          .scatter(One{in, count, type}, {out, out_count, out_type})
          .add(request...);
    });

constexpr auto scatterv =
    collective<8>([](Recorder& to, auto in, auto counts, auto, auto type, auto out,
                     MPI_Count out_count, auto out_type, int root, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::scatter, comm, root)
          .scatter(side(in, counts, type), {out, out_count, out_type})
          .add(request...);
    });

constexpr auto alltoall =
    collective<6>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::alltoall, comm)
          .alltoall(One{in, count, type}, One{out, out_count, out_type})
          .add(request...);
    });

constexpr auto alltoallv =
    collective<8>([](Recorder& to, auto in, auto counts, auto, auto types, auto out,
                     auto out_counts, auto, auto out_types, MPI_Comm comm, auto... request) {
      CollectiveAction(to, Collective::alltoall, comm)
          .alltoall(side(in, counts, types), side(out, out_counts, out_types))
          .add(request...);
    });

}  // namespace

SHMSIM_RECORD(Barrier, 1, barrier)
SHMSIM_RECORD(Ibarrier, 2, barrier)
SHMSIM_RECORD_WITH_COUNTS(Bcast, 5, bcast)
SHMSIM_RECORD_WITH_COUNTS(Ibcast, 6, bcast)
SHMSIM_RECORD_WITH_COUNTS(Reduce, 7, reduce)
SHMSIM_RECORD_WITH_COUNTS(Ireduce, 8, reduce)
SHMSIM_RECORD_WITH_COUNTS(Allreduce, 6, unrooted(Collective::allreduce))
SHMSIM_RECORD_WITH_COUNTS(Iallreduce, 7, unrooted(Collective::allreduce))
SHMSIM_RECORD_WITH_COUNTS(Scan, 6, unrooted(Collective::scan))
SHMSIM_RECORD_WITH_COUNTS(Iscan, 7, unrooted(Collective::scan))
SHMSIM_RECORD_WITH_COUNTS(Exscan, 6, unrooted(Collective::scan, /*exclusive=*/true))
SHMSIM_RECORD_WITH_COUNTS(Iexscan, 7, unrooted(Collective::scan, /*exclusive=*/true))
SHMSIM_RECORD_WITH_COUNTS(Reduce_scatter, 6, reduce_scatter)
SHMSIM_RECORD_WITH_COUNTS(Ireduce_scatter, 7, reduce_scatter)
SHMSIM_RECORD_WITH_COUNTS(Reduce_scatter_block, 6, reduce_scatter)
SHMSIM_RECORD_WITH_COUNTS(Ireduce_scatter_block, 7, reduce_scatter)
SHMSIM_RECORD_WITH_COUNTS(Gather, 8, gather)
SHMSIM_RECORD_WITH_COUNTS(Igather, 9, gather)
SHMSIM_RECORD_WITH_COUNTS(Gatherv, 9, gatherv)
SHMSIM_RECORD_WITH_COUNTS(Igatherv, 10, gatherv)
SHMSIM_RECORD_WITH_COUNTS(Allgather, 7, allgather)
SHMSIM_RECORD_WITH_COUNTS(Iallgather, 8, allgather)
SHMSIM_RECORD_WITH_COUNTS(Allgatherv, 8, allgatherv)
SHMSIM_RECORD_WITH_COUNTS(Iallgatherv, 9, allgatherv)
SHMSIM_RECORD_WITH_COUNTS(Scatter, 8, scatter)
SHMSIM_RECORD_WITH_COUNTS(Iscatter, 9, scatter)
SHMSIM_RECORD_WITH_COUNTS(Scatterv, 9, scatterv)
SHMSIM_RECORD_WITH_COUNTS(Iscatterv, 10, scatterv)
SHMSIM_RECORD_WITH_COUNTS(Alltoall, 7, alltoall)
SHMSIM_RECORD_WITH_COUNTS(Ialltoall, 8, alltoall)
SHMSIM_RECORD_WITH_COUNTS(Alltoallv, 9, alltoallv)
SHMSIM_RECORD_WITH_COUNTS(Ialltoallv, 10, alltoallv)
SHMSIM_RECORD_WITH_COUNTS(Alltoallw, 9, alltoallv)
SHMSIM_RECORD_WITH_COUNTS(Ialltoallw, 10, alltoallv)

}  // namespace shmsim::pmpi
