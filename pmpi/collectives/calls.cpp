// MPI's blocking collectives as our calls. Each function takes MPI's arguments, with our
// communicator first, and returns false to leave the call to the real library.
#include <numeric>

#include "arithmetic.hpp"
#include "buffer.hpp"
#include "takeover.hpp"

namespace shmsim::pmpi {
namespace {

bool has_rank(const Comm& comm, int root) {
  return root >= 0 && root < comm.size();
}

bool barrier(Comm& comm, MPI_Comm /*handle*/) {
  comm.barrier();
  return true;
}

bool bcast(Comm& comm, void* address, int count, MPI_Datatype type, int root, MPI_Comm /*handle*/) {
  if (!has_rank(comm, root) || count < 0) return false;
  Buffer data(address, count, type);
  comm.run(Call::bcast(comm.rank() == root ? data.filled() : data.room(), Type::int8, root));
  if (comm.rank() != root) data.deliver();
  return true;
}

// Reductions.

/// `complete` is given an allreduce of `count` elements, and makes of it the call that is meant.
bool reduce_by(Comm& comm, const void* in, void* out, std::int64_t count, MPI_Datatype type,
               MPI_Op op, auto complete) {
  const std::optional<Arithmetic> arithmetic = arithmetic_of(type, op);
  if (!arithmetic || count < 0) return false;
  const std::size_t bytes = count * size_of(arithmetic->type);
  Call call = Call::allreduce({static_cast<const std::byte*>(in == MPI_IN_PLACE ? out : in), bytes},
                              {static_cast<std::byte*>(out), bytes}, arithmetic->type,
                              arithmetic->reduction);
  complete(call);
  comm.run(call);
  return true;
}

template <Collective collective>
bool reduce_on_all(Comm& comm, const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm /*handle*/) {
  return reduce_by(comm, in, out, count, type, op,
                   [](Call& call) { call.collective = collective; });
}

bool reduce(Comm& comm, const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
            int root, MPI_Comm /*handle*/) {
  if (!has_rank(comm, root)) return false;
  return reduce_by(comm, in, out, count, type, op, [&](Call& call) {
    call = Call::reduce(call.in, comm.rank() == root ? call.out : Bytes{}, call.type,
                        call.reduction, root);
  });
}

void scatter_result(Call& call, const Blocks& blocks, int rank) {
  call = Call::reduce_scatter(call.in, blocks, call.out.first(blocks[rank].bytes), call.type,
                              call.reduction);
}

bool reduce_scatter_block(Comm& comm, const void* in, void* out, int count, MPI_Datatype type,
                          MPI_Op op, MPI_Comm /*handle*/) {
  return reduce_by(comm, in, out, std::int64_t{count} * comm.size(), type, op, [&](Call& call) {
    scatter_result(call, Blocks::equal(count * call.element_bytes()), comm.rank());
  });
}

bool reduce_scatter(Comm& comm, const void* in, void* out, const int* counts, MPI_Datatype type,
                    MPI_Op op, MPI_Comm /*handle*/) {
  const std::int64_t total = std::reduce(counts, counts + comm.size(), std::int64_t{0});
  boost::container::small_vector<Extent, 16> extents;
  return reduce_by(comm, in, out, total, type, op, [&](Call& call) {
    for (const int count : std::span(counts, comm.size())) {
      append_extent(extents, count * call.element_bytes());
    }
    scatter_result(call, Blocks::varying({extents.data(), extents.size()}), comm.rank());
  });
}

// Moving blocks. `layout` is a count and a type, or counts, displacements and a type.

/// What a rank that is not the root knows of the blocks.
Blocks blocks_like(ConstBytes own, auto... layout) {
  constexpr bool vary = sizeof...(layout) == 3;
  return vary ? Blocks::varying({}) : Blocks::equal(own.size());
}

/// Without a root, all ranks gather.
bool gather_to(Comm& comm, std::optional<int> root, const void* in, int count, MPI_Datatype type,
               void* out, auto... layout) {
  if (root && !has_rank(comm, *root)) return false;
  const bool in_place = in == MPI_IN_PLACE;
  Buffer own(in, in_place ? 0 : count, type);
  if (root && *root != comm.rank()) {
    comm.run(Call::gather(own.filled(), {}, blocks_like(own.room(), layout...), *root));
    return true;
  }
  Buffer all(out, layout..., comm.size());
  const Bytes block = in_place ? all.blocks()[comm.rank()].of(all.filled()) : own.filled();
  comm.run(root ? Call::gather(block, all.room(), all.blocks(), *root)
                : Call::allgather(block, all.room(), all.blocks()));
  all.deliver();
  return true;
}

bool scatter_from(Comm& comm, int root, void* out, int out_count, MPI_Datatype out_type,
                  const void* in, auto... layout) {
  if (!has_rank(comm, root)) return false;
  const bool in_place = out == MPI_IN_PLACE;
  Buffer own(out, in_place ? 0 : out_count, out_type);
  if (comm.rank() == root) {
    Buffer all(in, layout..., comm.size());
    const Bytes block = in_place ? all.blocks()[root].of(all.room()) : own.room();
    comm.run(Call::scatter(all.filled(), all.blocks(), block, root));
  } else {
    comm.run(Call::scatter({}, blocks_like(own.room(), layout...), own.room(), root));
  }
  own.deliver();
  return true;
}

bool exchange(Comm& comm, Buffer&& out, const void* in, auto... layout) {
  if (in == MPI_IN_PLACE) {
    comm.run(Call::alltoall_in_place(out.filled(), out.blocks()));
  } else {
    Buffer own(in, layout..., comm.size());
    comm.run(Call::alltoall(own.filled(), own.blocks(), out.room(), out.blocks()));
  }
  out.deliver();
  return true;
}

constexpr auto gather = [](Comm& comm, auto in, int count, auto type, auto out, int out_count,
                           auto out_type, int root, MPI_Comm) {
  return gather_to(comm, root, in, count, type, out, out_count, out_type);
};
constexpr auto gatherv = [](Comm& comm, auto in, int count, auto type, auto out, auto counts,
                            auto at, auto out_type, int root, MPI_Comm) {
  return gather_to(comm, root, in, count, type, out, counts, at, out_type);
};
constexpr auto allgather = [](Comm& comm, auto in, int count, auto type, auto out, int out_count,
                              auto out_type, MPI_Comm) {
  return gather_to(comm, std::nullopt, in, count, type, out, out_count, out_type);
};
constexpr auto allgatherv = [](Comm& comm, auto in, int count, auto type, auto out, auto counts,
                               auto at, auto out_type, MPI_Comm) {
  return gather_to(comm, std::nullopt, in, count, type, out, counts, at, out_type);
};
constexpr auto scatter = [](Comm& comm, auto in, int count, auto type, auto out, int out_count,
                            auto out_type, int root, MPI_Comm) {
  return scatter_from(comm, root, out, out_count, out_type, in, count, type);
};
constexpr auto scatterv = [](Comm& comm, auto in, auto counts, auto at, auto type, auto out,
                             int out_count, auto out_type, int root, MPI_Comm) {
  return scatter_from(comm, root, out, out_count, out_type, in, counts, at, type);
};
constexpr auto alltoall = [](Comm& comm, auto in, int count, auto type, auto out, int out_count,
                             auto out_type, MPI_Comm) {
  return exchange(comm, {out, out_count, out_type, comm.size()}, in, count, type);
};
constexpr auto alltoallv = [](Comm& comm, auto in, auto counts, auto at, auto type, auto out,
                              auto out_counts, auto out_at, auto out_type, MPI_Comm) {
  return exchange(comm, {out, out_counts, out_at, out_type, comm.size()}, in, counts, at, type);
};

/// The communicator is the last argument of each.
[[gnu::flatten]] int serve(Collective collective, auto ours, auto real, auto... arguments) try {
  if (takeover == nullptr) return real(arguments...);
  Comm* comm = takeover->find(last_of(arguments...));
  const bool handled = comm != nullptr && ours(*comm, arguments...);
  takeover->count(collective, handled);
  return handled ? MPI_SUCCESS : real(arguments...);
} catch (const std::exception& error) {
  abort_job(error.what());
}

}  // namespace

#define SERVE(name, arity, collective, ours)                                          \
  SHMSIM_DEFINE(name, arity) {                                                        \
    return serve(Collective::collective, ours, PMPI_##name, SHMSIM_ARGUMENTS(arity)); \
  }

SERVE(Barrier, 1, barrier, barrier)
SERVE(Bcast, 5, bcast, bcast)
SERVE(Reduce, 7, reduce, reduce)
SERVE(Allreduce, 6, allreduce, reduce_on_all<Collective::allreduce>)
SERVE(Scan, 6, scan, reduce_on_all<Collective::scan>)
SERVE(Reduce_scatter, 6, reduce_scatter, reduce_scatter)
SERVE(Reduce_scatter_block, 6, reduce_scatter, reduce_scatter_block)
SERVE(Gather, 8, gather, gather)
SERVE(Gatherv, 9, gather, gatherv)
SERVE(Allgather, 7, allgather, allgather)
SERVE(Allgatherv, 8, allgather, allgatherv)
SERVE(Scatter, 8, scatter, scatter)
SERVE(Scatterv, 9, scatter, scatterv)
SERVE(Alltoall, 7, alltoall, alltoall)
SERVE(Alltoallv, 9, alltoall, alltoallv)

}  // namespace shmsim::pmpi
