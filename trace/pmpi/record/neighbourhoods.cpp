// Records a neighbourhood collective as its messages. Open MPI and MPICH both start one to and from
// each neighbour, and wait for them all.
#include "collective_forms.hpp"
#include "type_map.hpp"
#include "type_queries.hpp"

namespace shmsim::pmpi {
namespace {

struct Neighbours {
  std::vector<int> sources;
  std::vector<int> destinations;
  bool is_cartesian = false;
};

Neighbours cartesian_neighbours(MPI_Comm comm) {
  const int dimensions = ask(REAL(Cartdim_get), comm);
  std::vector<int> ranks(2 * dimensions);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    REAL(Cart_shift)(comm, dimension, 1, &ranks[2 * dimension], &ranks[2 * dimension + 1]);
  }
  return {ranks, ranks, true};
}

// MPI may refuse a null array even if it is empty, so each has one element to spare.

Neighbours graph_neighbours(MPI_Comm comm) {
  const int rank = ask(REAL(Comm_rank), comm);
  const int degree = ask(REAL(Graph_neighbors_count), comm, rank);
  std::vector<int> ranks(degree + 1);
  REAL(Graph_neighbors)(comm, rank, degree, ranks.data());
  ranks.pop_back();
  return {ranks, ranks};
}

Neighbours distributed_neighbours(MPI_Comm comm) {
  int in = 0;
  int out = 0;
  ask(REAL(Dist_graph_neighbors_count), comm, &in, &out);
  Neighbours found{std::vector<int>(in + 1), std::vector<int>(out + 1)};
  std::vector<int> weights(in + out + 1);
  REAL(Dist_graph_neighbors)(comm, in, found.sources.data(), weights.data(), out,
                             found.destinations.data(), &weights[in]);
  found.sources.pop_back();
  found.destinations.pop_back();
  return found;
}

Neighbours neighbours_in(MPI_Comm comm) {
  const int topology = ask(REAL(Topo_test), comm);
  if (topology == MPI_CART) return cartesian_neighbours(comm);
  return topology == MPI_GRAPH ? graph_neighbours(comm) : distributed_neighbours(comm);
}

// In place of an array of displacements.
struct SameBlock {};
struct BackToBack {};

/// The blocks that a call sends, or those that it receives.
template <class Counts, class Displacements, class Types>
struct NeighbourBlocks {
  Action describe(const Action& message, int index) const {
    const MPI_Count count = count_for(index, counts);
    if (count == 0) return message;
    return with_data(message, static_cast<const std::byte*>(buffer) + offset(index), count,
                     type_for(index, types));
  }

  MPI_Aint offset([[maybe_unused]] int index) const {
    if constexpr (std::is_same_v<Displacements, SameBlock>) {
      return 0;
    } else if constexpr (std::is_same_v<Displacements, BackToBack>) {
      return index * extent_of(types) * counts;
    } else if constexpr (std::is_same_v<Types, MPI_Datatype>) {
      return displacements[index] * extent_of(types);
    } else {
      return displacements[index];
    }
  }

  const void* buffer;
  Counts counts;
  Displacements displacements;
  Types types;
};

template <class... Parts>
NeighbourBlocks<Parts...> blocks(const void* buffer, Parts... parts) {
  return {buffer, parts...};
}

/// In a Cartesian dimension of one or two ranks, both neighbours are the same rank. The tags then
/// tell the two directions apart.
std::vector<Action> messages_of(std::uint32_t number, MPI_Comm comm, const auto& sent,
                                const auto& received, std::uint32_t persistent_tag = 0) {
  const Neighbours neighbours = neighbours_in(comm);
  std::vector<Action> messages;
  const auto add = [&](Kind kind, const std::vector<int>& peers, const auto& side) {
    for (int index = 0; index < std::ssize(peers); ++index) {
      if (peers[index] == MPI_PROC_NULL) continue;
      const bool upwards =
          neighbours.is_cartesian && (index % 2 == 1) == (kind == Kind::start_send);
      const Action message{.kind = kind,
                           .comm = number,
                           .peer = static_cast<std::uint32_t>(peers[index]),
                           .tag = 2 * persistent_tag + (upwards ? 1 : 0),
                           .flags = Action::neighbourhood};
      messages.push_back(side.describe(message, index));
    }
  };
  add(Kind::start_receive, neighbours.sources, received);
  add(Kind::start_send, neighbours.destinations, sent);
  return messages;
}

void add_exchange(Recorder& to, const auto& sent, const auto& received, MPI_Comm comm) {
  to.exchange(messages_of(to.number(comm), comm, sent, received));
}

void add_exchange(Recorder& to, const auto& sent, const auto& received, MPI_Comm comm,
                  const MPI_Request* request) {
  to.start({.messages = messages_of(to.number(comm), comm, sent, received)}, *request);
}

void add_exchange(Recorder& to, const auto& sent, const auto& received, MPI_Comm comm,
                  MPI_Info /*info*/, const MPI_Request* request) {
  const std::uint32_t number = to.number(comm);
  const std::uint32_t tag = to.next_persistent_tag(number);
  to.prepare({{.messages = messages_of(number, comm, sent, received, tag)}, number}, *request);
}

template <class SentBlocks>
constexpr auto equal_blocks =
    collective<6>([](Recorder& to, auto in, MPI_Count count, auto type, auto out,
                     MPI_Count out_count, auto out_type, auto... rest) {
      add_exchange(to, blocks(in, count, SentBlocks{}, type),
                   blocks(out, out_count, BackToBack{}, out_type), rest...);
    });

constexpr auto neighbor_allgatherv =
    collective<7>([](Recorder& to, auto in, MPI_Count count, auto type, auto out, auto counts,
                     auto at, auto out_type, auto... rest) {
      add_exchange(to, blocks(in, count, SameBlock{}, type), blocks(out, counts, at, out_type),
                   rest...);
    });

constexpr auto neighbor_alltoallv =
    collective<8>([](Recorder& to, auto in, auto counts, auto at, auto types, auto out,
                     auto out_counts, auto out_at, auto out_types, auto... rest) {
      add_exchange(to, blocks(in, counts, at, types), blocks(out, out_counts, out_at, out_types),
                   rest...);
    });

}  // namespace

SHMSIM_RECORD_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 7, equal_blocks<SameBlock>)
SHMSIM_RECORD_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 8, neighbor_allgatherv)
SHMSIM_RECORD_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 7, equal_blocks<BackToBack>)
SHMSIM_RECORD_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 9, neighbor_alltoallv)
SHMSIM_RECORD_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 9, neighbor_alltoallv)

}  // namespace shmsim::pmpi
