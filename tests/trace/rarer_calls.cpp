// Neighbourhood and persistent collectives, intercommunicators and derived types. The argument
// names a part. It runs on four ranks.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

#include <mpi.h>

#include "support/expect.hpp"

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(name) MPI_##name##_init
#else
#include <mpi-ext.h>
#define PERSISTENT(name) MPIX_##name##_init
#endif

/// Makes the blocking call and the non-blocking one, and starts the persistent one twice.
#define FOUR_TIMES(name, nonblocking, ...)                \
  MPI_##name(__VA_ARGS__);                                \
  MPI_##nonblocking(__VA_ARGS__, &request);               \
  MPI_Wait(&request, MPI_STATUS_IGNORE);                  \
  PERSISTENT(name)(__VA_ARGS__, MPI_INFO_NULL, &request); \
  start_twice(request)

namespace {

using shmsim::test::expect;

constexpr int ranks = 4;
int rank = 0;
MPI_Comm world = MPI_COMM_WORLD;
std::vector<int> in(1'000'000);
std::vector<int> out(1'000'000);

void start_twice(MPI_Request& request) {
  for (int round = 0; round < 2; ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
}

/// Each neighbour gets 4 * (4 + 8 + 12 + 16 + 20) = 240 bytes.
void exchange_with_neighbours(MPI_Comm comm) {
  const auto all = [](auto value) { return std::array{value, value, value, value}; };
  const std::array at{0, 10, 20, 30};
  const std::array<MPI_Aint, 4> bytes_at{0, 40, 80, 120};
  const auto twos = all(2);
  const auto fours = all(4);
  const auto fives = all(5);
  const auto types = all(MPI_INT);
  MPI_Request request = MPI_REQUEST_NULL;
  FOUR_TIMES(Neighbor_allgather, Ineighbor_allgather, in.data(), 1, MPI_INT, out.data(), 1, MPI_INT,
             comm);
  FOUR_TIMES(Neighbor_allgatherv, Ineighbor_allgatherv, in.data(), 2, MPI_INT, out.data(),
             twos.data(), at.data(), MPI_INT, comm);
  FOUR_TIMES(Neighbor_alltoall, Ineighbor_alltoall, in.data(), 3, MPI_INT, out.data(), 3, MPI_INT,
             comm);
  FOUR_TIMES(Neighbor_alltoallv, Ineighbor_alltoallv, in.data(), fours.data(), at.data(), MPI_INT,
             out.data(), fours.data(), at.data(), MPI_INT, comm);
  FOUR_TIMES(Neighbor_alltoallw, Ineighbor_alltoallw, in.data(), fives.data(), bytes_at.data(),
             types.data(), out.data(), fives.data(), bytes_at.data(), types.data(), comm);
  MPI_Comm_free(&comm);
}

void neighbourhoods() {
  MPI_Comm comm = MPI_COMM_NULL;
  // Ranks 0 and 2 are neighbours in both directions, and so are 1 and 3. Ranks 0 and 1 are in one
  // direction, and so are 2 and 3.
  const std::array sizes{2, 2};
  const std::array periodic{1, 0};
  MPI_Cart_create(world, 2, sizes.data(), periodic.data(), 0, &comm);
  exchange_with_neighbours(comm);

  // Ranks 0 and 3 are neighbours, and the others have none.
  const std::array ends{1, 1, 1, 2};
  const std::array edges{3, 0};
  MPI_Graph_create(world, ranks, ends.data(), edges.data(), 0, &comm);
  exchange_with_neighbours(comm);

  // Rank 1 sends to rank 2.
  const int other = 3 - rank;
  const int weight = 1;
  MPI_Dist_graph_create_adjacent(world, rank == 2 ? 1 : 0, &other, &weight, rank == 1 ? 1 : 0,
                                 &other, &weight, MPI_INFO_NULL, 0, &comm);
  exchange_with_neighbours(comm);
}

/// Each rank sends rank r 2 * 4 * (r + 1) bytes in an alltoallv.
void persistent_collectives() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(world, &comm);
  const std::array counts{1, 2, 3, 4};
  const std::array own{rank + 1, rank + 1, rank + 1, rank + 1};
  const std::array at{0, 10, 20, 30};
  std::array<MPI_Request, 4> requests{};
  PERSISTENT(Alltoallv)(in.data(), counts.data(), at.data(), MPI_INT, out.data(), own.data(),
                        at.data(), MPI_INT, comm, MPI_INFO_NULL, requests.data());
  PERSISTENT(Allgatherv)(in.data(), rank + 1, MPI_INT, &out[100], counts.data(), at.data(), MPI_INT,
                         comm, MPI_INFO_NULL, &requests[1]);
  PERSISTENT(Allreduce)(in.data(), &out[200], 100'000, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL,
                        &requests[2]);
  PERSISTENT(Barrier)(comm, MPI_INFO_NULL, &requests[3]);
  // Ranks may start them in any order.
  std::ranges::rotate(requests, requests.begin() + rank);
  for (int round = 0; round < 2; ++round) {
    MPI_Startall(requests.size(), requests.data());
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
  }
  expect(out[201] == ranks && out[131] == 1);
  for (MPI_Request& request : requests) MPI_Request_free(&request);

  // A request outlives its communicator.
  MPI_Send_init(in.data(), 0, MPI_INT, rank ^ 1, 0, comm, requests.data());
  MPI_Recv_init(out.data(), 0, MPI_INT, rank ^ 1, 0, comm, &requests[1]);
  MPI_Comm_free(&comm);
  MPI_Startall(2, requests.data());
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  for (const int index : {0, 1}) MPI_Request_free(&requests.at(index));
}

/// Rank 2 is one group, and ranks 3, 1 and 0 are the other. Rank 2 sends rank 0 400 bytes, and
/// gives each of the others 8 for 4 in an alltoall.
void intercommunicators() {
  const bool alone = rank == 2;
  std::array<MPI_Comm, 4> comms{};
  auto& [group, inter, duplicate, merged] = comms;
  MPI_Comm_split(world, alone ? 1 : 0, -rank, &group);
  MPI_Intercomm_create(group, 0, world, alone ? 3 : 2, 0, &inter);
  MPI_Comm_dup(inter, &duplicate);
  if (alone) MPI_Send(in.data(), 100, MPI_INT, 2, 0, duplicate);
  if (rank == 0)
    MPI_Recv(out.data(), 100, MPI_INT, MPI_ANY_SOURCE, 0, duplicate, MPI_STATUS_IGNORE);
  MPI_Alltoall(in.data(), alone ? 2 : 1, MPI_INT, out.data(), alone ? 1 : 2, MPI_INT, inter);
  const int root = rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
  MPI_Bcast(out.data(), 10, MPI_INT, alone ? 1 : root, inter);
  MPI_Intercomm_merge(inter, alone ? 1 : 0, &merged);
  MPI_Barrier(merged);
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

/// Draws nested types of integers. All ranks draw the same ones.
class TypeDrawer {
 public:
  MPI_Datatype draw(int depth) {
    if (depth == 0) return MPI_INT;
    MPI_Datatype old = draw(depth - 1);
    MPI_Datatype type = below(4) == 0 ? array_of(old) : blocks_of(old);
    if (old != MPI_INT) MPI_Type_free(&old);
    return type;
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }

  MPI_Datatype blocks_of(MPI_Datatype old) {
    MPI_Aint lower_bound = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(old, &lower_bound, &extent);
    const int length = 1 + below(2);
    const int stride = length + below(2);
    const std::array lengths{length, below(2), 1};
    const std::array at{2 * stride, stride, below(2) * 5 * stride};
    const std::array bytes_at{at[0] * extent, at[1] * extent, at[2] * extent};
    const std::array types{old, MPI_INT, old};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    switch (below(MPI_VERSION >= 4 ? 11 : 10)) {
      case 0: MPI_Type_contiguous(3, old, &type); break;
      case 1: MPI_Type_vector(3, length, stride, old, &type); break;
      case 2: MPI_Type_create_hvector(3, length, stride * extent, old, &type); break;
      case 3: MPI_Type_indexed(3, lengths.data(), at.data(), old, &type); break;
      case 4: MPI_Type_create_hindexed(3, lengths.data(), bytes_at.data(), old, &type); break;
      case 5: MPI_Type_create_indexed_block(3, length, at.data(), old, &type); break;
      case 6: MPI_Type_create_hindexed_block(3, length, bytes_at.data(), old, &type); break;
      case 7:
        MPI_Type_create_struct(3, lengths.data(), bytes_at.data(), types.data(), &type);
        break;
      case 8: MPI_Type_create_resized(old, lower_bound, extent + 4 * below(2), &type); break;
      default: MPI_Type_dup(old, &type); break;
#if MPI_VERSION >= 4
      case 10: MPI_Type_vector_c(3, length, stride, old, &type); break;
#endif
    }
    return type;
  }

  MPI_Datatype array_of(MPI_Datatype old) {
    const std::array sizes{4, 5};
    const std::array lengths{1 + below(3), 3 + below(3)};
    const std::array starts{below(2), 0};
    const std::array<int, 2> how{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    const std::array<int, 2> blocks{MPI_DISTRIBUTE_DFLT_DARG, 2};
    const std::array grid{2, 2};
    const int order = below(2) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    if (old == MPI_INT && below(2) == 0) {
      MPI_Type_create_darray(4, below(4), 2, sizes.data(), how.data(), blocks.data(), grid.data(),
                             order, old, &type);
      return type;
    }
#if MPI_VERSION >= 4
    const auto large = [](std::array<int, 2> two) {
      return std::array<MPI_Count, 2>{two[0], two[1]};
    };
    MPI_Type_create_subarray_c(2, large(sizes).data(), large(lengths).data(), large(starts).data(),
                               order, old, &type);
#else
    MPI_Type_create_subarray(2, sizes.data(), lengths.data(), starts.data(), order, old, &type);
#endif
    return type;
  }

  std::mt19937 random_{1};
};

/// The mean bytes of a contiguous block, found by packing the integers' indices. 0 for one block.
int mean_block(MPI_Datatype type) {
  int bytes = 0;
  MPI_Pack(in.data(), 2, type, out.data(), static_cast<int>(out.size()), &bytes, MPI_COMM_SELF);
  int blocks = 1;
  for (int index = 1; index < bytes / 4; ++index)
    blocks += out[index] != out[index - 1] + 1 ? 1 : 0;
  return blocks == 1 ? 0 : bytes / blocks;
}

/// Two of these have eight gaps of 4 bytes, and one that is longer than a cache line.
MPI_Datatype every_other_in_a_row() {
  MPI_Datatype some = MPI_DATATYPE_NULL;
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Type_vector(5, 1, 2, MPI_INT, &some);
  MPI_Type_create_resized(some, 0, 4000, &row);
  MPI_Type_free(&some);
  return row;
}

/// Rank 0 sends 200 random types and that one, each with its mean block as the tag.
void derived_types() {
  TypeDrawer drawer;
  for (int round = 0; round <= 200 && rank < 2; ++round) {
    MPI_Datatype type = round < 200 ? drawer.draw(1 + round % 3) : every_other_in_a_row();
    MPI_Type_commit(&type);
    if (rank == 0) MPI_Send(in.data(), 2, type, 1, mean_block(type), world);
    if (rank == 1)
      MPI_Recv(out.data(), 1'000'000, MPI_INT, 0, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  std::iota(in.begin(), in.end(), 0);
  const std::string_view part = argc > 1 ? argv[1] : "";
  if (part == "neighbourhoods") neighbourhoods();
  if (part == "persistent") persistent_collectives();
  if (part == "intercommunicators") intercommunicators();
  if (part == "types") derived_types();
  MPI_Finalize();
} catch (const std::exception&) {
  return 1;
}
