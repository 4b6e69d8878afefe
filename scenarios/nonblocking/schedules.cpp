// The rules are those of libnbc in Open MPI 4.1 and 5.0, and of MPICH 4.0 to 5.0 within one node.
#include "shmsim/scenarios/nonblocking/schedules.hpp"

#include <bit>
#include <map>

#include "shmsim/algorithms/collectives/common.hpp"

namespace shmsim {
namespace {

bool has_power_of_two_ranks(const Shape& shape) {
  return std::has_single_bit(static_cast<unsigned>(shape.ranks));
}

/// Whether Rabenseifner's algorithms can halve the vector often enough.
bool is_halvable(const Shape& shape) {
  return shape.commutative &&
         shape.elements() >= std::bit_floor(static_cast<unsigned>(shape.ranks));
}

/// Open MPI's variant is only for commutative operations.
std::string_view binomial_reduce(bool commutative) {
  return commutative ? "binomial" : "binomial:variant=mpich";
}

std::string_view libnbc_schedule(const Shape& shape, bool in_place) {
  const bool is_long = shape.bytes >= 64 * kib;
  switch (shape.collective) {
    case Collective::barrier: return "bruck";
    case Collective::bcast: return shape.ranks <= 4 ? "basic_linear" : "binomial";
    case Collective::reduce:
      if (shape.ranks > 2 && is_halvable(shape)) return "rabenseifner";
      if (shape.ranks <= 4 && is_long && shape.commutative) return "pipeline:segsize=8K";
      return binomial_reduce(shape.commutative);
    case Collective::allreduce:
      return shape.ranks >= 4 && is_long && !in_place && is_halvable(shape) ? "rabenseifner"
                                                                            : "reduce_then_bcast";
    case Collective::gather:
    case Collective::allgather:
    case Collective::scatter: return "linear_nb";
    case Collective::alltoall: return shape.swap_in_place ? "inplace" : "linear";
    case Collective::reduce_scatter:
    case Collective::reduce_scatter_block: return "reduce_then_scatter";
    case Collective::scan:
    case Collective::exscan: break;
  }
  return "linear";
}

std::string_view mpich_bcast_from_first(const Shape& shape) {
  if (shape.ranks < 8 || shape.bytes < 12 * kib) return "knomial:radix=2";
  return shape.bytes < 512 * kib && has_power_of_two_ranks(shape)
             ? "scatter_allgather:variant=mpich"
             : "scatter_allgather_ring:variant=mpich";
}

std::string_view mpich_allgather(const Shape& shape) {
  const std::size_t total = shape.bytes * shape.ranks;
  if (has_power_of_two_ranks(shape)) {
    return total < 512 * kib ? "recursive_doubling:variant=mpich" : "ring";
  }
  return total < 80 * kib ? "bruck:variant=mpich" : "ring";
}

std::string_view mpich_alltoall(const Shape& shape) {
  if (shape.swap_in_place) return "inplace:variant=mpich";
  if (shape.blocks_vary) return "scattered";
  if (shape.ranks > 8 && shape.bytes <= 2 * kib) return "modified_bruck";
  return shape.bytes <= 32 * kib ? "scattered" : "pairwise:variant=mpich";
}

std::string_view mpich_reduce_scatter(const Shape& shape) {
  if (shape.commutative) return shape.bytes < 512 * kib ? "recursive_halving" : "pairwise";
  return has_power_of_two_ranks(shape) && !shape.blocks_vary ? "noncommutative"
                                                             : "recursive_doubling";
}

std::string_view mpich_schedule(const Shape& shape) {
  const bool halves = shape.bytes > 2 * kib && shape.built_in_reduction && is_halvable(shape);
  switch (shape.collective) {
    case Collective::barrier: return "bruck";
    case Collective::bcast: return shape.root_is_first ? mpich_bcast_from_first(shape) : "smp";
    case Collective::reduce:
      return halves ? "rabenseifner:variant=mpich" : "binomial:variant=mpich";
    case Collective::allreduce:
      return halves ? "rabenseifner:variant=mpich" : "recursive_doubling:variant=mpich";
    case Collective::gather:
    case Collective::scatter: return shape.blocks_vary ? "linear_nb" : "binomial:variant=mpich";
    case Collective::allgather: return mpich_allgather(shape);
    case Collective::alltoall: return mpich_alltoall(shape);
    case Collective::reduce_scatter:
    case Collective::reduce_scatter_block: return mpich_reduce_scatter(shape);
    case Collective::scan:
    case Collective::exscan: break;
  }
  return "recursive_doubling";
}

// The algorithms that no blocking call has.

void reduce_to_first_rank(Comm& comm, const Call& call, Bytes result) {
  run_schedule(comm, Call::reduce(call.in, result, call.type, call.reduction, 0),
               binomial_reduce(call.reduction.commutative()));
}

void reduce_then_bcast(Comm& comm, const Call& call) {
  reduce_to_first_rank(comm, call, call.out);
  run_schedule(comm, Call::bcast(call.out, call.type, 0), "binomial");
}

void reduce_then_scatter(Comm& comm, const Call& call) {
  const Scratch result = comm.scratch(comm.rank() == 0 ? call.in.size() : 0, call);
  reduce_to_first_rank(comm, call, result);
  run_schedule(comm, Call::scatter(result, call.in_blocks, call.out, 0), "linear_nb");
}

/// A gather or an allgather in one round: all receives and sends start at once.
void gather_at_once(Comm& comm, const Call& call) {
  const bool to_all = call.collective == Collective::allgather;
  const bool collects = to_all || comm.rank() == call.root;
  if (collects) comm.copy(call.out_block(comm.rank()), call.in);
  Requests requests;
  for (int peer = 0; peer < comm.size(); ++peer) {
    if (peer == comm.rank()) continue;
    if (collects) requests.push_back(comm.irecv(call.out_block(peer), peer));
    if (to_all || peer == call.root) requests.push_back(comm.isend(call.in, peer));
  }
  comm.wait_all(requests);
}

void bcast_through_first(Comm& comm, const Call& call) {
  if (comm.rank() == call.root) comm.send(call.out, 0);
  if (comm.rank() == 0) comm.recv(call.out, call.root);
  const Call from_first = Call::bcast(call.out, call.type, 0);
  run_schedule(comm, from_first, mpich_bcast_from_first(comm.shape_of(from_first)));
}

Registry schedule_algorithms() {
  using enum Collective;
  Registry registry;
  add_message_algorithms(registry);
  registry.add({bcast, "smp", "To rank 0, and from there to all", bcast_through_first});
  registry.add({allreduce, "reduce_then_bcast", "Two binomial trees", reduce_then_bcast});
  for (const Collective collective : {gather, allgather}) {
    registry.add({collective, "linear_nb", "All messages at once", gather_at_once});
  }
  for (const Collective collective : {reduce_scatter, reduce_scatter_block}) {
    registry.add({collective, "reduce_then_scatter", "A binomial reduce, then a linear scatter",
                  reduce_then_scatter});
  }
  return registry;
}

const Choice& parsed_schedule(Collective collective, std::string_view algorithm) {
  static const Registry registry = schedule_algorithms();
  static std::map<std::pair<Collective, std::string_view>, Choice> choices;
  const auto [entry, is_new] = choices.try_emplace({collective, algorithm});
  if (is_new) entry->second = registry.parse(collective, algorithm);
  return entry->second;
}

}  // namespace

Schedules schedules_of(std::string_view replayed, std::string_view recorded) {
  const std::string_view library = replayed == "shmsim" ? recorded : replayed;
  return library.starts_with("openmpi") ? Schedules::libnbc : Schedules::mpich;
}

std::string_view select_schedule(Schedules schedules, const Shape& shape, bool in_place) {
  return schedules == Schedules::libnbc ? libnbc_schedule(shape, in_place) : mpich_schedule(shape);
}

void run_schedule(Comm& comm, const Call& call, std::string_view algorithm) {
  const Shape shape = comm.shape_of(call);
  if (shape.bytes == 0 && !shape.blocks_vary && call.collective != Collective::barrier) return;
  const Choice& choice = parsed_schedule(call.collective, algorithm);
  choice.algorithm->implementation.prepare(comm, choice.arguments)->run(call);
}

}  // namespace shmsim
