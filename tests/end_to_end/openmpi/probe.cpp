// An MPI program that makes the calls of `samples`, and sends nothing else.
//
//   openmpi_probe ROOM COLLECTIVE...
#include <mpi.h>

#include "samples.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::test {
namespace {

void call(const Sample& sample, const int* in, int* out) {
  MPI_Comm world = MPI_COMM_WORLD;
  const int count = static_cast<int>(sample.bytes / sizeof(int));
  const std::vector<int> counts(sample.ranks, count / sample.ranks);
  const int root = sample.root;
  using enum Collective;
  // clang-format off
  switch (sample.collective) {
    case barrier: MPI_Barrier(world); break;
    case bcast: MPI_Bcast(out, count, MPI_INT, root, world); break;
    case reduce: MPI_Reduce(in, out, count, MPI_INT, MPI_SUM, root, world); break;
    case allreduce: MPI_Allreduce(in, out, count, MPI_INT, MPI_SUM, world); break;
    case gather: MPI_Gather(in, count, MPI_INT, out, count, MPI_INT, root, world); break;
    case scatter: MPI_Scatter(in, count, MPI_INT, out, count, MPI_INT, root, world); break;
    case allgather: MPI_Allgather(in, count, MPI_INT, out, count, MPI_INT, world); break;
    case alltoall: MPI_Alltoall(in, count, MPI_INT, out, count, MPI_INT, world); break;
    case reduce_scatter: MPI_Reduce_scatter(in, out, counts.data(), MPI_INT, MPI_SUM, world); break;
    case scan: MPI_Scan(in, out, count, MPI_INT, MPI_SUM, world); break;
    case reduce_scatter_block: MPI_Reduce_scatter_block(in, out, counts[0], MPI_INT, MPI_SUM, world); break;
    case exscan: MPI_Exscan(in, out, count, MPI_INT, MPI_SUM, world); break;
  }
  // clang-format on
}

void call_all(std::size_t room, std::span<char*> collectives) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<int> in(room / sizeof(int));
  std::vector<int> out(in.size());
  for (const char* name : collectives) {
    const auto collective = parse_enum<Collective>("collective", name, collective_names);
    for (const Sample& sample : samples(collective, ranks, room))
      call(sample, in.data(), out.data());
  }
}

}  // namespace
}  // namespace shmsim::test

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  shmsim::test::call_all(shmsim::parse_size(argv[1]), std::span(argv, argc).subspan(2));
  MPI_Finalize();
}
