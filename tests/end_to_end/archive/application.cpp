// An MPI job for the check of the archive. Its first rank prints the version of glibc, and then the
// path of each file that it has mapped.
#include <fstream>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>

#include <gnu/libc-version.h>
#include <mpi.h>
#include <pthread.h>

namespace {

/// Both unwind through the recorder's frames, or beside its private C++ library.
void unwind() {
  std::thread([] { pthread_exit(nullptr); }).join();
  try {
    throw std::runtime_error("caught below");
  } catch (const std::runtime_error&) {
    return;
  }
}

std::set<std::string> mapped_files() {
  std::set<std::string> paths;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (const auto start = line.find('/'); start != std::string::npos) {
      paths.insert(line.substr(start));
    }
  }
  return paths;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  unwind();
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    std::cout << "glibc " << gnu_get_libc_version() << '\n';
    for (const std::string& path : mapped_files()) std::cout << path << '\n';
  }
  MPI_Finalize();
  return sum == ranks * (ranks - 1) / 2 ? 0 : 1;
}
