// Intercepts MPICH's calls to UCX, and writes a line for each message to the file $SENT.RANK.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

namespace {

void* last_endpoint = nullptr;
/// The ranks, by UCX's endpoint. The messages of MPI_Init are left out.
std::map<void*, int> peers;
std::ofstream sent;

}  // namespace

extern "C" {

// An empty message to each rank shows which endpoint leads there.
int MPI_Init(int* argc, char*** argv) {
  const int status = PMPI_Init(argc, argv);
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int hop = 0; hop < ranks; ++hop) {
    const int to = (rank + hop) % ranks;
    PMPI_Sendrecv(nullptr, 0, MPI_BYTE, to, 0, nullptr, 0, MPI_BYTE, (rank + ranks - hop) % ranks,
                  0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    peers[last_endpoint] = to;
  }
  sent.open(std::string(std::getenv("SENT")) + '.' + std::to_string(rank));
  return status;
}

void* ucp_tag_send_nbx(void* endpoint, const void* data, std::size_t bytes, std::uint64_t tag,
                       const void* options) {
  static const auto real =
      reinterpret_cast<decltype(&ucp_tag_send_nbx)>(dlsym(RTLD_NEXT, __func__));
  last_endpoint = endpoint;
  if (bytes > 0 && peers.contains(endpoint)) sent << bytes << '>' << peers[endpoint] << '\n';
  return real(endpoint, data, bytes, tag, options);
}

// MPICH never yields, and there may be more ranks than cores.
unsigned ucp_worker_progress(void* worker) {
  static const auto real =
      reinterpret_cast<decltype(&ucp_worker_progress)>(dlsym(RTLD_NEXT, __func__));
  const unsigned events = real(worker);
  if (events == 0) sched_yield();
  return events;
}
}
