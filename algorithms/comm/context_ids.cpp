#include "shmsim/algorithms/comm/context_ids.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/comm/tree.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

[[noreturn]] void refuse(std::string_view method, std::size_t ids) {
  throw RunError("too many communicators: context_id={} has {} ids, and none is free on all ranks",
                 method, ids);
}

/// Open MPI's ompi_comm_nextcid. Each rank proposes its lowest free id, and all test the highest
/// proposal, until one is free on every rank. It takes 3 allreduces, and 2 more for each id that
/// some rank rejects.
std::uint32_t iterated(Comm& comm) {
  constexpr std::uint32_t ids_in_header = 1U << 16;
  const ContextIds& ids = comm.context_ids();
  const auto allreduce = [&](std::uint32_t own, Extremum op) {
    comm.transport().charge(comm.library().messaging().overheads.collective);
    return tree_allreduce(comm, own, op);
  };
  for (std::uint32_t from = 0;;) {
    const std::uint32_t id = allreduce(ids.lowest_free(from), Extremum::max);
    if (id >= ids_in_header) refuse("iterated", ids_in_header);
    if (allreduce(ids.is_free(id) ? 1 : 0, Extremum::min) == 1) {
      allreduce(1, Extremum::min);  // Activation: nobody sends before all can receive.
      return id;
    }
    from = id + 1;
  }
}

void bitwise_and(std::byte* out, const std::byte* left, const std::byte* right, std::size_t bytes) {
  std::transform(left, left + bytes, right, out, std::bit_and{});
}

/// MPICH's MPIR_Get_contextid_sparse: the lowest bit that is set in every rank's mask of free ids.
/// It takes 1 allreduce of 260 bytes, which covers the first 64 ids, and a second if none of those
/// is free.
std::uint32_t bitmask(Comm& comm) {
  constexpr std::uint32_t word_bits = 32;
  constexpr std::uint32_t eager_ids = 64;
  constexpr std::uint32_t all_ids = 2048;
  for (const std::uint32_t offered : {eager_ids, all_ids}) {
    std::array<std::uint32_t, all_ids / word_bits + 1> mask{};  // The last word is for threads.
    for (std::uint32_t id = 0; id < offered; ++id) {
      if (comm.context_ids().is_free(id)) mask[id / word_bits] |= 1U << id % word_bits;
    }
    const Bytes bytes = writable_bytes_of(mask);
    comm.run(Call::allreduce(bytes, bytes, Type::int32, {bitwise_and, /*commutative=*/true}));
    for (std::uint32_t word = 0; word < mask.size(); ++word) {
      if (mask[word] != 0) return word * word_bits + std::countr_zero(mask[word]);
    }
  }
  refuse("bitmask", all_ids);
}

/// Our own method: the id above the highest in use on any rank is free on all of them. It takes 1
/// allreduce of 4 bytes. Freed ids below that are searched only if communicators with overlapping
/// lifetimes have pushed the id to the end of its range.
std::uint32_t highest(Comm& comm) {
  std::uint32_t id = comm.context_ids().highest_taken() + 1;
  comm.run(Call::allreduce(bytes_of(id), writable_bytes_of(id), Type::int32, Operator::max));
  return id < ContextIds::first_internal ? id : iterated(comm);
}

}  // namespace

std::uint32_t agree_on_context_id(Comm& parent) {
  switch (parent.library().creation().context_id) {
    case ContextIdMethod::iterated: return iterated(parent);
    case ContextIdMethod::bitmask: return bitmask(parent);
    case ContextIdMethod::highest: break;
  }
  return highest(parent);
}

}  // namespace shmsim
