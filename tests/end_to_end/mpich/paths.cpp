// An MPI program of two ranks that prints how data moves between them.
//
//   mpich_paths SIZE...
#include <chrono>
#include <filesystem>
#include <fstream>
#include <span>
#include <thread>
#include <vector>

#include <fmt/core.h>
#include <mpi.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "shmsim/base/text.hpp"

namespace {

int cma_calls = 0;

/// Prints the calls of CMA that the receiver of a blocking send makes.
void send(int rank, int bytes) {
  std::vector<char> message(bytes);
  if (rank == 1) {
    MPI_Send(message.data(), bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    return;
  }
  cma_calls = 0;
  MPI_Recv(message.data(), bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  fmt::print("{} ", cma_calls);
}

/// Prints whether a put reaches an allocated window while its target stays out of the library. The
/// ranks signal through files, since a message would let the target make progress.
void put(int rank) {
  char* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory), &window);
  *memory = 0;
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  MPI_Barrier(MPI_COMM_WORLD);
  const auto await = [](const char* file) {
    while (!std::filesystem::exists(file))
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  const char one = 1;
  if (rank == 1) {
    await("target-is-out");
    MPI_Put(&one, 1, MPI_BYTE, 0, 0, 1, MPI_BYTE, window);
    const std::ofstream signal("put-is-issued");
  } else {
    const std::ofstream signal("target-is-out");
    await("put-is-issued");
    fmt::print("{}\n", *memory == one ? "direct" : "message");
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

}  // namespace

// The parameters cannot have the reserved names of the C library's declaration.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t process_vm_readv(pid_t pid, const iovec* local, unsigned long locals, const iovec* remote,
                         unsigned long remotes, unsigned long flags) noexcept {
  ++cma_calls;
  return syscall(SYS_process_vm_readv, pid, local, locals, remote, remotes, flags);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const char* size : std::span(argv, argc).subspan(1)) {
    send(rank, static_cast<int>(shmsim::parse_size(size)));
  }
  put(rank);
  MPI_Finalize();
}
