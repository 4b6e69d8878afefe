// Translates MPI's blocking collectives into shmsim's calls. Each function takes shmsim's
// communicator and then MPI's arguments, and returns false to leave the call to the real library.
// The functions serve both the `int` and the large-count variants.
#include <numeric>

#include "arithmetic.hpp"
#include "buffer.hpp"
#include "dispatcher.hpp"
#include "shmsim/algorithms/transport.hpp"

namespace shmsim::pmpi {
namespace {

void require_rank(const Comm& comm, int root) {
  require(root >= 0 && root < comm.size());
}

void require_memory(ConstBytes buffer) {
  require((buffer.data() != nullptr && buffer.data() != MPI_IN_PLACE) || buffer.empty());
}

bool barrier(Comm& comm, MPI_Comm /*handle*/) {
  comm.barrier();
  return true;
}

bool bcast(Comm& comm, void* address, MPI_Count count, MPI_Datatype type, int root,
           MPI_Comm /*handle*/) {
  require_rank(comm, root);
  Buffer data(address, count, type);
  comm.run(Call::bcast(comm.rank() == root ? data.filled() : data.bytes(), Type::int8, root));
  if (comm.rank() != root) data.deliver();
  return true;
}

// Reductions.

/// Builds an allreduce of `count` elements, lets `complete(call, element_bytes)` turn it into the
/// intended reduction, and runs that.
bool reduce_by(Comm& comm, const void* in, void* out, MPI_Count count, MPI_Datatype type, MPI_Op op,
               auto complete) {
  const std::optional<Arithmetic> arithmetic = arithmetic_of(type, op);
  if (!arithmetic) return false;
  require(count >= 0);
  const auto [element, reduction] = *arithmetic;
  const std::size_t bytes = count * element.bytes;
  Call call = Call::allreduce({static_cast<const std::byte*>(in == MPI_IN_PLACE ? out : in), bytes},
                              {static_cast<std::byte*>(out), bytes}, element.type, reduction);
  complete(call, std::size_t{element.bytes});
  require_memory(call.in);
  require_memory(call.out);
  comm.run(call);
  return true;
}

template <Collective collective>
bool reduce_on_all(Comm& comm, const void* in, void* out, MPI_Count count, MPI_Datatype type,
                   MPI_Op op, MPI_Comm /*handle*/) {
  return reduce_by(comm, in, out, count, type, op,
                   [](Call& call, std::size_t) { call.collective = collective; });
}

bool reduce(Comm& comm, const void* in, void* out, MPI_Count count, MPI_Datatype type, MPI_Op op,
            int root, MPI_Comm /*handle*/) {
  require_rank(comm, root);
  const bool is_root = comm.rank() == root;
  require(is_root || in != MPI_IN_PLACE);
  return reduce_by(comm, in, out, count, type, op, [&](Call& call, std::size_t) {
    call = Call::reduce(call.in, is_root ? call.out : Bytes{}, call.type, call.reduction, root);
  });
}

void scatter_result(Call& call, const Blocks& blocks, int rank) {
  call = Call::reduce_scatter(call.in, blocks, call.out.first(blocks[rank].bytes), call.type,
                              call.reduction);
}

bool reduce_scatter_block(Comm& comm, const void* in, void* out, MPI_Count count, MPI_Datatype type,
                          MPI_Op op, MPI_Comm /*handle*/) {
  return reduce_by(comm, in, out, count * comm.size(), type, op,
                   [&](Call& call, std::size_t element_bytes) {
                     scatter_result(call, Blocks::equal(count * element_bytes), comm.rank());
                     call.collective = Collective::reduce_scatter_block;
                   });
}

constexpr auto reduce_scatter = [](Comm& comm, auto in, auto out, auto first_count, auto type,
                                   auto op, MPI_Comm) {
  require(first_count != nullptr);
  const std::span counts(first_count, comm.size());
  require(std::ranges::min(counts) >= 0);
  const MPI_Count total = std::accumulate(counts.begin(), counts.end(), MPI_Count{0});
  boost::container::small_vector<Extent, 16> extents;
  return reduce_by(comm, in, out, total, type, op, [&](Call& call, std::size_t element_bytes) {
    for (const MPI_Count count : counts) append_extent(extents, count * element_bytes);
    scatter_result(call, Blocks::varying({extents.data(), extents.size()}), comm.rank());
  });
};

// Collectives that move blocks. `layout` is a count and a type, or counts, displacements and a
// type.

/// The description of the blocks on a non-root rank, which knows only its own block.
Blocks blocks_like(ConstBytes own, auto... layout) {
  constexpr bool vary = sizeof...(layout) == 3;
  return vary ? Blocks::varying({}) : Blocks::equal(own.size());
}

/// Checks the block that a rank sends to itself. Only this rank sees the error, and the others go
/// ahead, so it cannot leave the call to the real library.
void require_fit(std::size_t sent_bytes, std::size_t received_bytes) {
  if (sent_bytes > received_bytes) [[unlikely]] {
    throw LengthError("a rank's own block is longer than its receive buffer");
  }
}

/// Without a root, this is an allgather.
bool gather_to(Comm& comm, std::optional<int> root, const void* in, MPI_Count count,
               MPI_Datatype type, void* out, auto... layout) {
  if (root) require_rank(comm, *root);
  if (root && *root != comm.rank()) {
    Buffer own(in, count, type);
    comm.run(Call::gather(own.filled(), {}, blocks_like(own.bytes(), layout...), *root));
    return true;
  }
  const bool in_place = in == MPI_IN_PLACE;
  Buffer own(in, in_place ? 0 : count, type);
  Buffer all(out, layout..., comm.size());
  const Extent own_extent = all.blocks()[comm.rank()];
  const Bytes block = in_place ? own_extent.of(all.filled()) : own.filled();
  require_fit(block.size(), own_extent.bytes);
  if (!all.blocks().vary()) require_fit(own_extent.bytes, block.size());
  comm.run(root ? Call::gather(block, all.bytes(), all.blocks(), *root)
                : Call::allgather(block, all.bytes(), all.blocks()));
  all.deliver();
  return true;
}

bool scatter_from(Comm& comm, int root, void* out, MPI_Count out_count, MPI_Datatype out_type,
                  const void* in, auto... layout) {
  require_rank(comm, root);
  const bool in_place = comm.rank() == root && out == MPI_IN_PLACE;
  Buffer own(out, in_place ? 0 : out_count, out_type);
  if (comm.rank() == root) {
    Buffer all(in, layout..., comm.size());
    const Extent own_extent = all.blocks()[root];
    const Bytes block = in_place ? own_extent.of(all.bytes()) : own.bytes();
    require_fit(own_extent.bytes, block.size());
    comm.run(Call::scatter(all.filled(), all.blocks(), block.first(own_extent.bytes), root));
  } else {
    comm.run(Call::scatter({}, blocks_like(own.bytes(), layout...), own.bytes(), root));
  }
  own.deliver();
  return true;
}

bool exchange(Comm& comm, Buffer&& out, const void* in, auto... layout) {
  if (in == MPI_IN_PLACE) {
    comm.run(Call::alltoall_in_place(out.filled(), out.blocks()));
  } else {
    Buffer own(in, layout..., comm.size());
    require(own.blocks().block_bytes() == out.blocks().block_bytes());
    require_fit(own.blocks()[comm.rank()].bytes, out.blocks()[comm.rank()].bytes);
    comm.run(Call::alltoall(own.filled(), own.blocks(), out.bytes(), out.blocks()));
  }
  out.deliver();
  return true;
}

constexpr auto gather = [](Comm& comm, auto in, auto count, auto type, auto out, auto out_count,
                           auto out_type, int root, MPI_Comm) {
  return gather_to(comm, root, in, count, type, out, out_count, out_type);
};
constexpr auto gatherv = [](Comm& comm, auto in, auto count, auto type, auto out, auto counts,
                            auto at, auto out_type, int root, MPI_Comm) {
  return gather_to(comm, root, in, count, type, out, counts, at, out_type);
};
constexpr auto allgather = [](Comm& comm, auto in, auto count, auto type, auto out, auto out_count,
                              auto out_type, MPI_Comm) {
  return gather_to(comm, std::nullopt, in, count, type, out, out_count, out_type);
};
constexpr auto allgatherv = [](Comm& comm, auto in, auto count, auto type, auto out, auto counts,
                               auto at, auto out_type, MPI_Comm) {
  return gather_to(comm, std::nullopt, in, count, type, out, counts, at, out_type);
};
constexpr auto scatter = [](Comm& comm, auto in, auto count, auto type, auto out, auto out_count,
                            auto out_type, int root, MPI_Comm) {
  return scatter_from(comm, root, out, out_count, out_type, in, count, type);
};
constexpr auto scatterv = [](Comm& comm, auto in, auto counts, auto at, auto type, auto out,
                             auto out_count, auto out_type, int root, MPI_Comm) {
  return scatter_from(comm, root, out, out_count, out_type, in, counts, at, type);
};
constexpr auto alltoall = [](Comm& comm, auto in, auto count, auto type, auto out, auto out_count,
                             auto out_type, MPI_Comm) {
  return exchange(comm, {out, out_count, out_type, comm.size()}, in, count, type);
};
constexpr auto alltoallv = [](Comm& comm, auto in, auto counts, auto at, auto type, auto out,
                              auto out_counts, auto out_at, auto out_type, MPI_Comm) {
  return exchange(comm, {out, out_counts, out_at, out_type, comm.size()}, in, counts, at, type);
};

/// The communicator is the last argument of each collective.
[[gnu::flatten]] int serve(Collective collective, auto ours, auto real, auto... arguments) try {
  if (dispatcher == nullptr) return real(arguments...);
  Comm* comm = dispatcher->find(last_of(arguments...));
  const bool handled = comm != nullptr && ours(*comm, arguments...);
  dispatcher->count(collective, handled);
  return handled ? MPI_SUCCESS : real(arguments...);
} catch (const InvalidArgument&) {
  dispatcher->count(collective, /*handled=*/false);
  return real(arguments...);
} catch (const NoSharedMemory&) {
  dispatcher->remove(last_of(arguments...));
  dispatcher->count(collective, /*handled=*/false);
  return real(arguments...);
} catch (const LengthError&) {
  REAL(Comm_call_errhandler)(last_of(arguments...), MPI_ERR_TRUNCATE);
  return MPI_ERR_TRUNCATE;
} catch (const std::exception& error) {
  abort_job(error.what());
}

template <Collective collective, auto ours>
constexpr auto serving =
    [](auto real, auto... arguments) { return serve(collective, ours, real, arguments...); };

}  // namespace

#define SERVE(name, arity, collective, ours) \
  SHMSIM_INTERPOSE_WITH_COUNTS(name, arity, (serving<Collective::collective, ours>))

SHMSIM_INTERPOSE(Barrier, 1, (serving<Collective::barrier, barrier>))
SERVE(Bcast, 5, bcast, bcast)
SERVE(Reduce, 7, reduce, reduce)
SERVE(Allreduce, 6, allreduce, reduce_on_all<Collective::allreduce>)
SERVE(Scan, 6, scan, reduce_on_all<Collective::scan>)
SERVE(Reduce_scatter, 6, reduce_scatter, reduce_scatter)
SERVE(Reduce_scatter_block, 6, reduce_scatter_block, reduce_scatter_block)
SERVE(Gather, 8, gather, gather)
SERVE(Gatherv, 9, gather, gatherv)
SERVE(Allgather, 7, allgather, allgather)
SERVE(Allgatherv, 8, allgather, allgatherv)
SERVE(Scatter, 8, scatter, scatter)
SERVE(Scatterv, 9, scatter, scatterv)
SERVE(Alltoall, 7, alltoall, alltoall)
SERVE(Alltoallv, 9, alltoall, alltoallv)

}  // namespace shmsim::pmpi
