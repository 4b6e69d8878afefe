// An application that makes each kind of call once, on three ranks.
#include <array>
#include <ctime>
#include <latch>
#include <string_view>
#include <thread>
#include <vector>

#include <mpi.h>
#include <unistd.h>

namespace {

constexpr int ranks = 3;
int rank = 0;
int next = 0;
int previous = 0;
std::vector<int> in(100'000);
std::vector<int> out(100'000);
MPI_Comm world = MPI_COMM_WORLD;

/// Each rank sends the next 400,000 + 40 + 12 + 2 * 8 + 4 + 20 bytes.
void messages() {
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(out.data(), 100'000, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, requests.data());
  MPI_Issend(in.data(), 100'000, MPI_INT, next, 7, world, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);

  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(5, 2, 9, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Sendrecv(in.data(), 1, strided, next, 0, out.data(), 10, MPI_INT, previous, 0, world,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(out.data(), 3, MPI_INT, next, 0, previous, 0, world, MPI_STATUS_IGNORE);
  MPI_Send(in.data(), 9, MPI_INT, MPI_PROC_NULL, 0, world);

  MPI_Recv_init(out.data(), 2, MPI_INT, previous, 1, world, requests.data());
  MPI_Send_init(in.data(), 2, MPI_INT, next, 1, world, &requests[1]);
  for (int round = 0; round < 2; ++round) {
    MPI_Startall(2, requests.data());
    for (int done = 0, position = 0; done < 2; ++done) {
      MPI_Waitany(2, requests.data(), &position, MPI_STATUS_IGNORE);
    }
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);

  MPI_Irecv(out.data(), 1, MPI_INT, previous, 2, world, requests.data());
  MPI_Cancel(requests.data());
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
  MPI_Barrier(world);
  MPI_Isend(in.data(), 1, MPI_INT, next, 2, world, requests.data());
  MPI_Request_free(requests.data());
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(MPI_ANY_SOURCE, 2, world, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(out.data(), 1, MPI_INT, &message, MPI_STATUS_IGNORE);

  static std::array<char, 1024> room;
  MPI_Buffer_attach(room.data(), room.size());
  MPI_Bsend(in.data(), 5, MPI_INT, next, 3, world);
  MPI_Recv(out.data(), 5, MPI_INT, previous, 3, world, MPI_STATUS_IGNORE);
}

void collectives(MPI_Comm comm) {
  int own = 0;
  MPI_Comm_rank(comm, &own);
  const std::array counts{1, 2, 3};
  const std::array at{0, 10, 20};
  MPI_Bcast(out.data(), 1000, MPI_INT, 1, comm);
  MPI_Reduce(in.data(), out.data(), 10, MPI_INT, MPI_SUM, 1, comm);
  MPI_Allreduce(MPI_IN_PLACE, out.data(), 10, MPI_INT, MPI_BOR, comm);
  MPI_Exscan(in.data(), out.data(), 10, MPI_INT, MPI_SUM, comm);
  MPI_Reduce_scatter(in.data(), out.data(), counts.data(), MPI_INT, MPI_SUM, comm);
  MPI_Reduce_scatter_block(MPI_IN_PLACE, out.data(), 4, MPI_INT, MPI_SUM, comm);
  MPI_Gather(own == 0 ? MPI_IN_PLACE : in.data(), 2, MPI_INT, out.data(), 2, MPI_INT, 0, comm);
  MPI_Gatherv(in.data(), counts[own], MPI_INT, out.data(), counts.data(), at.data(), MPI_INT, 1,
              comm);
  MPI_Scatter(in.data(), 2, MPI_INT, own == 0 ? MPI_IN_PLACE : out.data(), 2, MPI_INT, 0, comm);
  MPI_Scatterv(in.data(), counts.data(), at.data(), MPI_INT, out.data(), counts[own], MPI_INT, 0,
               comm);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out.data(), counts.data(), at.data(), MPI_INT,
                 comm);

  std::array<MPI_Request, 2> requests{};
  MPI_Iallreduce(in.data(), out.data(), 1000, MPI_INT, MPI_SUM, comm, requests.data());
  MPI_Iallgather(in.data(), 2, MPI_INT, &out[1000], 2, MPI_INT, comm, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}

/// Each rank sends both others 4 bytes.
void communicators() {
  std::array<MPI_Comm, 4> comms{};
  MPI_Comm_split(world, rank < 2 ? 0 : MPI_UNDEFINED, -rank, comms.data());
  MPI_Comm_dup(world, &comms[1]);
  const int periodic = 1;
  MPI_Cart_create(world, 1, &ranks, &periodic, 0, &comms[2]);
  MPI_Neighbor_allgather(in.data(), 1, MPI_INT, out.data(), 1, MPI_INT, comms[2]);
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm_group(world, &all);
  MPI_Comm_create_group(world, all, 0, &comms[3]);
  for (MPI_Comm& comm : comms) {
    if (comm == MPI_COMM_NULL) continue;
    collectives(comm);
    MPI_Comm_free(&comm);
  }
  MPI_Barrier(MPI_COMM_SELF);
}

/// Each rank gives the next 400 + 8 + 4 + 24 bytes.
void one_sided() {
  int* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(4000, sizeof(int), MPI_INFO_NULL, world, static_cast<void*>(&memory), &window);
  MPI_Win_fence(0, window);
  MPI_Put(in.data(), 100, MPI_INT, next, 900, 100, MPI_INT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
  MPI_Accumulate(in.data(), 2, MPI_INT, next, 1, 2, MPI_INT, MPI_SUM, window);
  MPI_Fetch_and_op(in.data(), out.data(), MPI_INT, next, 0, MPI_SUM, window);
  MPI_Win_unlock(next, window);
  MPI_Barrier(world);
  MPI_Win_lock_all(0, window);
  MPI_Get(out.data(), 6, MPI_INT, previous, 0, 6, MPI_INT, window);
  MPI_Win_flush(previous, window);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

void compute_for(std::chrono::nanoseconds duration) {
  const auto cpu_time = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  for (const auto end = cpu_time() + duration; cpu_time() < end;) {
  }
}

/// Rank 0 computes for 50 ms and sleeps for 200 more, while the others poll.
void polling() {
  if (rank == 0) {
    compute_for(std::chrono::milliseconds(50));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(world, &request);
  for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

/// The ranks start MPI_Comm_idup and create another communicator in different orders, which MPI
/// allows.
void orders() {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm_group(world, &all);
  std::array<MPI_Comm, 4> comms{};
  MPI_Request request = MPI_REQUEST_NULL;
  const auto around_idup = [&](MPI_Comm* made, auto other) {
    if (rank % 2 == 0) MPI_Comm_idup(world, made, &request);
    other();
    if (rank % 2 == 1) MPI_Comm_idup(world, made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  around_idup(comms.data(), [&] { MPI_Comm_create_group(world, all, 0, &comms[1]); });
  MPI_Request second = MPI_REQUEST_NULL;
  around_idup(&comms[2], [&] { MPI_Comm_idup(comms[1], &comms[3], &second); });
  MPI_Wait(&second, MPI_STATUS_IGNORE);
  for (MPI_Comm comm : comms) MPI_Barrier(comm);
}

/// Rank r computes in r + 1 threads, anew for each step. One more thread only sleeps.
void threads() {
  std::thread(pause).detach();
  for (int step = 0; step < 10; ++step) {
    std::latch started(rank + 1);
    const auto work = [&] {
      started.arrive_and_wait();
      compute_for(std::chrono::milliseconds(2));
    };
    std::vector<std::jthread> team(rank);
    for (std::jthread& thread : team) thread = std::jthread(work);
    work();
  }
}

/// Each rank sends the next 400 + 40 + 400,000 bytes, and starts a persistent barrier twice.
void mpi_4() {
#if MPI_VERSION >= 4
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) {
    MPI_Isendrecv(in.data(), 100, MPI_INT, next, 0, out.data(), 100, MPI_INT, previous, 0, world,
                  &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(out.data(), 10, MPI_INT, next, 0, previous, 0, world, MPI_STATUS_IGNORE);
    MPI_Bcast(out.data(), 10, MPI_INT, 0, world);
  } else {
    MPI_Sendrecv_c(in.data(), 100, MPI_INT, next, 0, out.data(), 100, MPI_INT, previous, 0, world,
                   MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace_c(out.data(), 10, MPI_INT, next, 0, previous, 0, world, MPI_STATUS_IGNORE);
    MPI_Bcast_c(out.data(), 10, MPI_INT, 0, world);
  }
  MPI_Isendrecv_c(in.data(), 100'000, MPI_INT, next, 5, out.data(), 100'000, MPI_INT,
                  MPI_ANY_SOURCE, MPI_ANY_TAG, world, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier_init(world, MPI_INFO_NULL, &request);
  for (int round = 0; round < 2; ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  next = (rank + 1) % ranks;
  previous = (rank + ranks - 1) % ranks;
  const std::string_view part = argc > 1 ? argv[1] : "";
  if (part == "abort") MPI_Abort(world, 3);
  if (part == "polling") polling();
  if (part == "orders") orders();
  if (part == "threads") threads();
  if (part == "mpi_4") mpi_4();
  if (part.empty()) {
    messages();
    communicators();
    one_sided();
  }
  MPI_Finalize();
}
