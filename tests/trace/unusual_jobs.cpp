// Jobs that a preloaded library could harm. The argument names one. It exits with 0 if all was
// well.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include <fcntl.h>
#include <mpi.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/seccomp.hpp"

/// Stands in for the function of a GPU-aware library.
extern "C" int MPIX_Query_cuda_support() {  // NOLINT(readability-identifier-naming)
  return std::getenv("PRETEND_GPU") != nullptr ? 1 : 0;
}

namespace {

using shmsim::test::expect;

int rank = 0;
int ranks = 0;
MPI_Comm world = MPI_COMM_WORLD;

void count_ranks(MPI_Comm comm) {
  int size = 0;
  int sum = 1;
  MPI_Comm_size(comm, &size);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  expect(sum == size);
}

/// Long enough for CMA.
void gather_long_blocks() {
  const std::vector<int> own(100'000, rank);
  std::vector<int> all(own.size() * ranks);
  MPI_Allgather(own.data(), 100'000, MPI_INT, all.data(), 100'000, MPI_INT, world);
  expect(all.front() == 0 && all.back() == ranks - 1);
}

int error_class(int code) {
  MPI_Error_class(code, &code);
  return code;
}

/// A delete callback uses the communicator, whose handle the next one is likely to get.
void reused_handle() {
  int key = MPI_KEYVAL_INVALID;
  const auto last_use = [](MPI_Comm comm, int, void*, void*) { return MPI_Barrier(comm); };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_use, &key, nullptr);
  for (const bool is_used_before : {false, true}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(world, &comm);
    MPI_Comm_set_attr(comm, key, nullptr);
    if (is_used_before) count_ranks(comm);
    MPI_Comm_free(&comm);
    MPI_Comm_split(world, rank, 0, &comm);
    count_ranks(comm);
    MPI_Comm_free(&comm);
  }
}

/// Rank 0 calls the name that a profiling tool would call.
void mixed_names() {
  (rank == 0 ? PMPI_Barrier : MPI_Barrier)(world);
}

/// One element of over 2 GiB. The root's repeats one block, so that it is packed and takes no
/// memory.
void huge_element() {
  constexpr int block = 1 << 20;
  constexpr int blocks = 513;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (rank == 0) {
    MPI_Type_vector(blocks, block, 0, MPI_INT, &type);
  } else {
    MPI_Type_contiguous(blocks * block, MPI_INT, &type);
  }
  MPI_Type_commit(&type);
  const std::size_t count = std::size_t{block} * (rank == 0 ? 1 : blocks);
  const auto data = std::make_unique_for_overwrite<int[]>(count);  // NOLINT(*-avoid-c-arrays)
  data[0] = data[count - 1] = rank == 0 ? 7 : 0;
  MPI_Bcast(data.get(), 1, type, 0, world);
  expect(data[0] == 7 && data[count - 1] == 7);
  MPI_Type_free(&type);
}

void invalid_arguments() {
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  std::array<int, 64> in{};
  std::array<int, 64> out{};
  const std::vector negative(ranks, -1);
  expect(error_class(MPI_Allgather(in.data(), -1, MPI_INT, out.data(), -1, MPI_INT, world)) ==
         MPI_ERR_COUNT);
  expect(error_class(MPI_Alltoallv(in.data(), negative.data(), in.data(), MPI_INT, out.data(),
                                   negative.data(), in.data(), MPI_INT, world)) == MPI_ERR_COUNT);
  expect(error_class(MPI_Reduce_scatter(in.data(), out.data(), negative.data(), MPI_INT, MPI_SUM,
                                        world)) == MPI_ERR_COUNT);
  expect(error_class(MPI_Bcast(in.data(), 1, MPI_DATATYPE_NULL, 0, world)) == MPI_ERR_TYPE);
  expect(error_class(MPI_Bcast(in.data(), 1, MPI_INT, ranks, world)) == MPI_ERR_ROOT);
  expect(error_class(MPI_Allreduce(in.data(), MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, world)) ==
         MPI_ERR_BUFFER);
  count_ranks(world);
}

void truncation() {
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  const std::vector ones(ranks, 1);
  const std::vector<int> starts{0, 1};
  for (const int count : {4, 14, 1000}) {
    std::vector<int> data(std::size_t{2} * count, rank);
    const int bcast = MPI_Bcast(data.data(), rank == 0 ? 2 * count : count, MPI_INT, 0, world);
    expect(error_class(bcast) == (rank == 0 ? MPI_SUCCESS : MPI_ERR_TRUNCATE));
    expect(data.back() == rank);
  }
  const std::array<int, 2> own{7, 7};
  std::array<int, 3> all{};
  const int gather = MPI_Gatherv(own.data(), 1 + rank, MPI_INT, all.data(), ones.data(),
                                 starts.data(), MPI_INT, 0, world);
  expect(error_class(gather) == (rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
  expect(all.back() == 0);
  count_ranks(world);
}

/// Whichever descriptor rank 0 gets next, rank 1 has the file under that number.
void open_files() {
  for (int file = 0; file < (rank == 0 ? 3 : 30); ++file) expect(open("input", O_RDONLY) >= 0);
  count_ranks(world);
  gather_long_blocks();
}

/// From here on, the process dies if anything changes who may trace it.
void fixed_ptracer() {
  shmsim::test::restrict_ptracer();
  gather_long_blocks();
}

/// Creates 100 communicators without freeing any, and uses the last 1,100 times.
void many_communicators() {
  std::array<MPI_Comm, 100> comms{};
  for (MPI_Comm& comm : comms) {
    MPI_Comm_dup(world, &comm);
    count_ranks(comm);
  }
  for (int call = 1; call < 1100; ++call) count_ranks(comms.back());
}

/// Rank 1 comes to the barrier only once rank 0's library has worked on the send, from inside it.
void pending_send() {
  std::vector<int> data(1'000'000);
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(500'000, 1, 2, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Barrier(world);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(data.data(), 1, strided, 1, 0, world, &request);
  if (rank == 1) MPI_Recv(data.data(), 1, strided, 0, 0, world, MPI_STATUS_IGNORE);
  MPI_Barrier(world);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&strided);
}

/// Rank 1 finalizes only once rank 0 has told it to, from inside MPI_Finalize.
void finalize_callback() {
  if (rank == 1) {
    MPI_Recv(nullptr, 0, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
    MPI_Barrier(world);
    return;
  }
  const auto shut_down = [](MPI_Comm, int, void*, void*) {
    MPI_Send(nullptr, 0, MPI_INT, 1, 0, world);
    return MPI_Barrier(world);
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, shut_down, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

/// The barrier can create its shared memory, but the allgather after it cannot open any file.
void no_descriptors() {
  MPI_Barrier(world);
  const rlimit few{200, 200};
  setrlimit(RLIMIT_NOFILE, &few);
  std::vector<int> files;
  while (rank == 1 && files.emplace_back(dup(1)) >= 0) {
  }
  gather_long_blocks();
  for (const int file : files) close(file);
}

/// MPI_IN_PLACE where only the root's argument counts.
void ignored_in_place() {
  const std::array counts{1, 1};
  const std::array starts{0, 1};
  std::array<int, 2> all{};
  int own = rank;
  if (rank == 0) {
    MPI_Gatherv(&own, 1, MPI_INT, all.data(), counts.data(), starts.data(), MPI_INT, 0, world);
    MPI_Scatter(all.data(), 1, MPI_INT, &own, 1, MPI_INT, 0, world);
  } else {
    MPI_Gatherv(&own, 1, MPI_INT, MPI_IN_PLACE, nullptr, nullptr, MPI_DATATYPE_NULL, 0, world);
    MPI_Scatter(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, &own, 1, MPI_INT, 0, world);
  }
  expect(own == rank);
}

/// Receives that are freed, once cancelled or seen to be complete.
void freed_receives() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, 1 - rank, 0, world, &request);
  MPI_Cancel(&request);
  MPI_Request_free(&request);
  MPI_Barrier(world);
  MPI_Sendrecv(nullptr, 0, MPI_INT, 1 - rank, 0, nullptr, 0, MPI_INT, 1 - rank, 0, world,
               MPI_STATUS_IGNORE);
  MPI_Irecv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 1, world, &request);
  MPI_Ssend(nullptr, 0, MPI_INT, 1 - rank, 1, world);
  for (int done = 0; done == 0;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

/// The library calls collectives itself, on a communicator of its own.
void file() {
  MPI_File handle = MPI_FILE_NULL;
  int value = rank;
  MPI_File_open(world, "shared", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle);
  MPI_File_write_at_all(handle, MPI_Offset{4} * rank, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&handle);
  MPI_Barrier(world);
  MPI_File_open(world, "shared", MPI_MODE_RDONLY, MPI_INFO_NULL, &handle);
  MPI_File_read_at_all(handle, MPI_Offset{4} * (ranks - 1), &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&handle);
  expect(value == ranks - 1);
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::string_view name = argv[1];
  if (name == "fatal_cma")
    shmsim::test::deny_system_call(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, name == "threads" ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &provided);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  const std::map<std::string_view, void (*)()> jobs{{"plain", gather_long_blocks},
                                                    {"threads", gather_long_blocks},
                                                    {"fatal_cma", gather_long_blocks},
                                                    {"reused_handle", reused_handle},
                                                    {"mixed_names", mixed_names},
                                                    {"huge_element", huge_element},
                                                    {"invalid_arguments", invalid_arguments},
                                                    {"truncation", truncation},
                                                    {"open_files", open_files},
                                                    {"fixed_ptracer", fixed_ptracer},
                                                    {"many_communicators", many_communicators},
                                                    {"pending_send", pending_send},
                                                    {"finalize_callback", finalize_callback},
                                                    {"no_descriptors", no_descriptors},
                                                    {"ignored_in_place", ignored_in_place},
                                                    {"freed_receives", freed_receives},
                                                    {"file", file}};
  jobs.at(name)();
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "rank %d: %s\n", rank, error.what());
  MPI_Abort(world, 1);
}
