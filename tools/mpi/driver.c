/* shmsim's benchmarks as an ordinary MPI program, which the user's compiler wrapper compiles.
 *
 * It is plain C99, since that is all that a cluster's wrapper is sure to compile. The timing loop
 * and the operations mirror those of scenarios/benchmarks/ and tools/calibrate/probes/.
 *
 * The arguments are read in order. KEY=VALUE sets a field of `options` for what follows. The word
 * `time` then times a case, and `describe` prints what the library says about itself. Rank 0 prints
 * each answer as a line that starts with a mark, since launchers and libraries print lines too.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <mpi.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MARK "@shmsim "
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define WORLD MPI_COMM_WORLD

enum { data_tag = 1, signal_tag = 2, report_tag = 3 };
enum { window_messages = 64, probe_messages = 8, page_bytes = 4096 };

static struct {
  const char *cpus, *op, *type, *reduction, *buffers, *window, *sync, *blocks, *grid, *stencil;
  long bytes, root, barriers, transfers, evicting_bytes;
  long warm_up, iterations, budget_us, oversubscribed;
  long least_latency_ns, most_latency_ns;
  /* `compute_ns` is negative for as long as the call takes alone. */
  long nonblocking, compute_ns, test_calls, skew_ns, seed;
} options;

static int rank, ranks;

static int is(const char* text, const char* word) {
  return strcmp(text, word) == 0;
}

static void stop(const char* reason, const char* detail) {
  fprintf(stderr, "shmsim's driver, rank %d: %s: %s\n", rank, reason, detail);
  MPI_Abort(WORLD, 1);
  exit(1);
}

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t now_ns(void) {
  return read_clock(CLOCK_MONOTONIC);
}

/* Returns how long it took, which is a little more. */
static int64_t compute(int64_t ns) {
  const int64_t start = now_ns();
  int64_t elapsed = 0;
  while (elapsed < ns) elapsed = now_ns() - start;
  return elapsed;
}

/* Buffers. */

static char *in, *out;
static size_t in_bytes, out_bytes;
/* One set of buffers, or many if they are to be cold. */
static char* pool;
static size_t pool_bytes, set_bytes;

static size_t round_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/* Each byte is 0x3f, which makes a normal number in every type. */
static char* allocate(size_t bytes) {
  void* pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) stop("cannot allocate its buffers", strerror(errno));
  return memset(pages, 0x3f, bytes);
}

static void use_buffers(size_t offset) {
  in = pool + offset;
  out = in + round_up(in_bytes, page_bytes);
}

static void allocate_buffers(size_t sent, size_t received) {
  in_bytes = sent;
  out_bytes = received;
  set_bytes = round_up(sent, page_bytes) + round_up(received > 0 ? received : 1, page_bytes);
  pool_bytes = set_bytes + round_up(options.evicting_bytes, set_bytes);
  pool = allocate(pool_bytes);
  if (options.evicting_bytes > 0) munmap(allocate(options.evicting_bytes), options.evicting_bytes);
  use_buffers(0);
}

/* Reads and writes every byte. The compiler cannot know that nothing changes. */
static void rewrite(char* buffer, size_t bytes) {
  static volatile char zero;
  const char no_bits = zero;
  for (size_t at = 0; at < bytes; ++at) buffer[at] |= no_bits;
}

/* The operations. Each function makes one call. */

static MPI_Datatype type;
static MPI_Op reduction;
static int count, root, partner, *counts;
static MPI_Request* requests;

static void pingpong(void) {
  if (rank < partner) MPI_Send(in, count, type, partner, data_tag, WORLD);
  MPI_Recv(out, count, type, partner, data_tag, WORLD, MPI_STATUS_IGNORE);
  if (rank > partner) MPI_Send(in, count, type, partner, data_tag, WORLD);
}

static void send_signal(int to) {
  MPI_Send(NULL, 0, MPI_BYTE, to, signal_tag, WORLD);
}

static void await_signal(int from) {
  MPI_Recv(NULL, 0, MPI_BYTE, from, signal_tag, WORLD, MPI_STATUS_IGNORE);
}

static void post_receives(int messages, int from) {
  for (int message = 0; message < messages; ++message) {
    MPI_Irecv(out, count, type, from, data_tag, WORLD, &requests[message]);
  }
}

static void wait_all(int messages) {
  /* A variable, since GCC takes MPICH's constant for an array that is too short. */
  MPI_Status* volatile ignored = MPI_STATUSES_IGNORE;
  MPI_Waitall(messages, requests, ignored);
}

static void start_sends(int to, MPI_Request* started) {
  for (int message = 0; message < window_messages; ++message) {
    MPI_Isend(in, count, type, to, data_tag, WORLD, &started[message]);
  }
}

static void send_window(int to) {
  start_sends(to, requests);
  wait_all(window_messages);
  await_signal(to);
}

static void bandwidth(void) {
  if (rank < partner) {
    send_window(partner);
    return;
  }
  post_receives(window_messages, partner);
  wait_all(window_messages);
  send_signal(partner);
}

static void bibandwidth(void) {
  post_receives(window_messages, partner);
  start_sends(partner, requests + window_messages);
  wait_all(2 * window_messages);
}

static void message_rate(void) {
  if (rank != root) {
    send_window(root);
    return;
  }
  post_receives(window_messages * (ranks - 1), MPI_ANY_SOURCE);
  wait_all(window_messages * (ranks - 1));
  for (int sender = 0; sender < ranks; ++sender) {
    if (sender != rank) send_signal(sender);
  }
}

/* The blocks of a vector form, as in scenarios/benchmarks/block_sizes.hpp. `count` becomes the size
 * of this rank's own block, which it gets from every rank in an alltoallv. */

static int *offsets, *own_counts, *own_offsets;

static int bytes_before(long block) {
  const long all = options.bytes * block;
  if (is(options.blocks, "even") || block == ranks) return (int)all;
  return (int)(is(options.blocks, "skewed") ? all / ranks * block : all / 2);
}

static void vary_blocks(void) {
  count = bytes_before(rank + 1) - bytes_before(rank);
  for (int block = 0; block < ranks; ++block) {
    offsets[block] = bytes_before(block);
    counts[block] = bytes_before(block + 1) - offsets[block];
    own_offsets[block] = (int)((long)block * count);
    own_counts[block] = count;
  }
}

/* The periodic grid of a halo exchange, as in scenarios/benchmarks/halo.cpp. */

enum { most_sides = 4, most_directions = 81 };
static MPI_Comm halo;
static int neighbours;

static void create_halo(void) {
  int sides[most_sides], ahead[most_directions], behind[most_directions], weights[most_directions];
  const int dimensions =
      sscanf(options.grid, "%dx%dx%dx%d", sides, sides + 1, sides + 2, sides + 3);
  int directions = 1;
  for (int at = 0; at < dimensions; ++at) directions *= 3;
  neighbours = 0;
  for (int steps = 0; steps < directions; ++steps) {
    int sides_crossed = 0;
    ahead[neighbours] = behind[neighbours] = 0;
    weights[neighbours] = 1;
    for (int at = 0, digits = steps, stride = ranks; at < dimensions; ++at, digits /= 3) {
      const int side = sides[at], step = digits % 3 - 1;
      stride /= side;
      ahead[neighbours] += (rank / stride + side + step) % side * stride;
      behind[neighbours] += (rank / stride + side - step) % side * stride;
      sides_crossed += abs(step);
    }
    neighbours += sides_crossed == 1 || (sides_crossed > 1 && is(options.stencil, "box"));
  }
  MPI_Dist_graph_create_adjacent(WORLD, neighbours, behind, weights, neighbours, ahead, weights,
                                 MPI_INFO_NULL, 0, &halo);
}

/* clang-format off */
/* Makes the blocking call, or starts the non-blocking one. */
#define CALL(blocking, starting, ...) \
  (options.nonblocking ? starting(__VA_ARGS__, requests) : blocking(__VA_ARGS__))

static void barrier(void) { CALL(MPI_Barrier, MPI_Ibarrier, WORLD); }
static void bcast(void) { CALL(MPI_Bcast, MPI_Ibcast, out, count, type, root, WORLD); }
static void reduce(void) { CALL(MPI_Reduce, MPI_Ireduce, in, out, count, type, reduction, root, WORLD); }
static void allreduce(void) { CALL(MPI_Allreduce, MPI_Iallreduce, in, out, count, type, reduction, WORLD); }
static void gather(void) { CALL(MPI_Gather, MPI_Igather, in, count, type, out, count, type, root, WORLD); }
static void scatter(void) { CALL(MPI_Scatter, MPI_Iscatter, in, count, type, out, count, type, root, WORLD); }
static void allgather(void) { CALL(MPI_Allgather, MPI_Iallgather, in, count, type, out, count, type, WORLD); }
static void alltoall(void) { CALL(MPI_Alltoall, MPI_Ialltoall, in, count, type, out, count, type, WORLD); }
static void reduce_scatter(void) { CALL(MPI_Reduce_scatter, MPI_Ireduce_scatter, in, out, counts, type, reduction, WORLD); }
static void reduce_scatter_block(void) { CALL(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, in, out, counts[0], type, reduction, WORLD); }
static void scan(void) { CALL(MPI_Scan, MPI_Iscan, in, out, count, type, reduction, WORLD); }
static void exscan(void) { CALL(MPI_Exscan, MPI_Iexscan, in, out, count, type, reduction, WORLD); }
static void gatherv(void) { CALL(MPI_Gatherv, MPI_Igatherv, in, count, type, out, counts, offsets, type, root, WORLD); }
static void scatterv(void) { CALL(MPI_Scatterv, MPI_Iscatterv, in, counts, offsets, type, out, count, type, root, WORLD); }
static void allgatherv(void) { CALL(MPI_Allgatherv, MPI_Iallgatherv, in, count, type, out, counts, offsets, type, WORLD); }
static void alltoallv(void) { CALL(MPI_Alltoallv, MPI_Ialltoallv, in, counts, offsets, type, out, own_counts, own_offsets, type, WORLD); }
static void neighbor_alltoall(void) { CALL(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, in, count, type, out, count, type, halo); }
static void neighbor_allgather(void) { CALL(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, in, count, type, out, count, type, halo); }
static void nothing(void) {}
static void reduce_local(void) { MPI_Reduce_local(in, out, count, type, reduction); }
/* clang-format on */

/* It is freed between the calls. */
static MPI_Comm new_comm;

static void comm_split(void) {
  MPI_Comm_split(WORLD, 0, rank, &new_comm);
}

static void comm_dup(void) {
  MPI_Comm_dup(WORLD, &new_comm);
}

/* One-sided operations, from rank 0 to rank 1. */

static MPI_Win window;
static MPI_Group peer;
static char* window_memory;
static size_t window_bytes;
static enum { by_flush, by_lock, by_fence, by_pscw } epochs;

static void open_window(void) {
  window_bytes = round_up(in_bytes > 0 ? in_bytes : 1, page_bytes);
  if (is(options.window, "allocate")) {
    MPI_Win_allocate((MPI_Aint)window_bytes, 1, MPI_INFO_NULL, WORLD, &window_memory, &window);
    memset(window_memory, 0x3f, window_bytes);
  } else {
    window_memory = allocate(window_bytes);
    MPI_Win_create(window_memory, (MPI_Aint)window_bytes, 1, MPI_INFO_NULL, WORLD, &window);
  }
  MPI_Group all;
  const int other = 1 - rank;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, &other, &peer);
  MPI_Group_free(&all);
  const char* const names[] = {"flush", "lock", "fence", "pscw"};
  for (epochs = by_flush; epochs < by_pscw && !is(options.sync, names[epochs]);) ++epochs;
  if (epochs == by_fence) MPI_Win_fence(0, window);
  if (epochs == by_flush) MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
}

static void close_window(void) {
  if (epochs == by_flush) MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_Group_free(&peer);
  if (!is(options.window, "allocate")) munmap(window_memory, window_bytes);
}

static void as_origin(void (*operation)(void)) {
  if (epochs == by_lock) MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
  if (epochs == by_pscw) MPI_Win_start(peer, 0, window);
  operation();
  if (epochs == by_flush) MPI_Win_flush(1, window);
  if (epochs == by_lock) MPI_Win_unlock(1, window);
  if (epochs == by_pscw) MPI_Win_complete(window);
}

static void transfer(void (*operation)(void), int operations) {
  for (long left = options.transfers; left > 0; left -= operations) {
    if (rank == 0) {
      as_origin(operation);
    } else if (epochs == by_pscw) {
      MPI_Win_post(peer, 0, window);
      MPI_Win_wait(window);
    }
    if (epochs == by_fence) MPI_Win_fence(0, window);
  }
}

/* clang-format off */
static void put(void) { MPI_Put(in, count, type, 1, 0, count, type, window); }
static void get(void) { MPI_Get(out, count, type, 1, 0, count, type, window); }
static void accumulate(void) { MPI_Accumulate(in, count, type, 1, 0, count, type, reduction, window); }
static void fetch_and_op(void) { MPI_Fetch_and_op(in, out, type, 1, 0, reduction, window); }
static void get_accumulate(void) { MPI_Get_accumulate(in, count, type, out, count, type, 1, 0, count, type, reduction, window); }
/* clang-format on */

static void compare_and_swap(void) {
  static const int64_t expected = 0;
  MPI_Compare_and_swap(in, &expected, out, MPI_INT64_T, 1, 0, window);
}

static void put_bandwidth(void) {
  for (MPI_Aint left = window_messages, at = 0; left > 0; --left, at += count) {
    MPI_Put(in + at, count, type, 1, at, count, type, window);
  }
}

static void get_bandwidth(void) {
  for (MPI_Aint left = window_messages, at = 0; left > 0; --left, at += count) {
    MPI_Get(out + at, count, type, 1, at, count, type, window);
  }
}

/* A probe times one step of a few small messages from rank 0 to rank 1. */

static int64_t step_ns;

static void end_step(const char* name, int64_t start) {
  const int64_t end = now_ns();
  if (is(options.op, name)) step_ns = end - start;
}

static void probe_sender(void) {
  await_signal(1);
  const int64_t start = now_ns();
  for (int left = probe_messages; left > 0; --left) MPI_Send(in, count, type, 1, data_tag, WORLD);
  end_step("send", start);
  send_signal(1);
}

static void probe_receiver(void) {
  const int expects = !is(options.op, "receive_unexpected");
  int64_t start = now_ns();
  if (expects) post_receives(probe_messages, 0);
  end_step("post", start);
  send_signal(0);
  compute(20000); /* Until all messages have arrived. */
  int has_signal = !is(options.op, "receive_polled");
  start = now_ns();
  while (!has_signal) MPI_Iprobe(0, signal_tag, WORLD, &has_signal, MPI_STATUS_IGNORE);
  await_signal(0);
  if (!expects) post_receives(probe_messages, 0);
  wait_all(probe_messages);
  const int64_t end = now_ns();
  if (strncmp(options.op, "receive", strlen("receive")) == 0) step_ns = end - start;
}

/* The table of operations. */

/* How many blocks a buffer holds. They have the size `bytes`, or with `own` the rank's own size. */
typedef enum {
  none,
  one,
  one_at_root,
  each,
  each_at_root,
  own,
  own_from_each,
  each_neighbour,
  a_window
} Blocks;
/* `moves` sends bytes, whatever the type. `transfers` and `updates` are their one-sided twins. */
typedef enum { moves, reduces, transfers, updates, probes } Kind;

typedef struct {
  const char* name;
  void (*call)(void);
  Kind kind;
  Blocks sent, received;
} Operation;

static const Operation operations[] = {
    {"pingpong", pingpong, moves, one, one},
    {"bandwidth", bandwidth, moves, one, one},
    {"message_rate", message_rate, moves, one, one},
    {"bibandwidth", bibandwidth, moves, one, one},
    {"multi_bandwidth", bandwidth, moves, one, one},
    {"multi_pingpong", pingpong, moves, one, one},
    {"barrier", barrier, moves, none, none},
    {"bcast", bcast, moves, none, one},
    {"reduce", reduce, reduces, one, one_at_root},
    {"allreduce", allreduce, reduces, one, one},
    {"gather", gather, moves, one, each_at_root},
    {"scatter", scatter, moves, each_at_root, one},
    {"allgather", allgather, moves, one, each},
    {"alltoall", alltoall, moves, each, each},
    {"reduce_scatter", reduce_scatter, reduces, one, one},
    {"reduce_scatter_block", reduce_scatter_block, reduces, one, one},
    {"scan", scan, reduces, one, one},
    {"exscan", exscan, reduces, one, one},
    {"gatherv", gatherv, moves, own, each_at_root},
    {"scatterv", scatterv, moves, each_at_root, own},
    {"allgatherv", allgatherv, moves, own, each},
    {"alltoallv", alltoallv, moves, each, own_from_each},
    {"neighbor_alltoall", neighbor_alltoall, moves, each_neighbour, each_neighbour},
    {"neighbor_allgather", neighbor_allgather, moves, one, each_neighbour},
    {"comm_split", comm_split, moves, none, none},
    {"comm_dup", comm_dup, moves, none, none},
    {"put", put, transfers, one, none},
    {"get", get, transfers, one, one},
    {"accumulate", accumulate, updates, one, none},
    {"fetch_and_op", fetch_and_op, updates, one, one},
    {"get_accumulate", get_accumulate, updates, one, one},
    {"compare_and_swap", compare_and_swap, updates, one, one},
    {"put_bandwidth", put_bandwidth, transfers, a_window, none},
    {"get_bandwidth", get_bandwidth, transfers, a_window, a_window},
    {"nothing", nothing, moves, none, none},
    {"reduce_local", reduce_local, reduces, one, one},
    {"post", NULL, probes, one, one},
    {"send", NULL, probes, one, one},
    {"receive", NULL, probes, one, one},
    {"receive_polled", NULL, probes, one, one},
    {"receive_unexpected", NULL, probes, one, one},
};

static const Operation* op;
static int is_cold, is_rewritten;

static int is_one_sided(void) {
  return op->kind == transfers || op->kind == updates;
}

static size_t bytes_of(Blocks blocks) {
  const size_t bytes = (size_t)options.bytes;
  switch (blocks) {
    case one: return bytes;
    case one_at_root: return rank == root ? bytes : 0;
    case each: return bytes * ranks;
    case each_at_root: return rank == root ? bytes * ranks : 0;
    case own: return (size_t)count;
    case own_from_each: return (size_t)count * ranks;
    case each_neighbour: return bytes * neighbours;
    case a_window: return bytes * window_messages;
    default: return 0;
  }
}

static MPI_Datatype element_type(void) {
  if (is(options.type, "int8")) return MPI_INT8_T;
  if (is(options.type, "int32")) return MPI_INT32_T;
  if (is(options.type, "int64")) return MPI_INT64_T;
  return is(options.type, "float") ? MPI_FLOAT : MPI_DOUBLE;
}

static void start_case(void) {
  for (op = operations; !is(op->name, options.op); ++op) {
    if (op == operations + COUNT_OF(operations) - 1) stop("no such operation", options.op);
  }
  type = op->kind == reduces || op->kind == updates ? element_type() : MPI_CHAR;
  reduction = is(options.reduction, "sum")   ? MPI_SUM
              : is(options.reduction, "min") ? MPI_MIN
                                             : MPI_MAX;
  int element_bytes = 1;
  MPI_Type_size(type, &element_bytes);
  count = (int)(options.bytes / element_bytes);
  root = (int)options.root;
  /* As in OSU's benchmark, the first ranks each get one of the leftover elements. */
  for (int to = 0; to < ranks; ++to) counts[to] = count / ranks + (to < count % ranks);
  if (op->sent == own || op->received == own || op->received == own_from_each) vary_blocks();
  if (op->received == each_neighbour) create_halo();
  is_cold = is(options.buffers, "cold");
  is_rewritten = is(options.buffers, "rewritten");

  const int scatters = op->call == reduce_scatter || op->call == reduce_scatter_block;
  allocate_buffers(bytes_of(op->sent),
                   scatters ? (size_t)counts[rank] * element_bytes : bytes_of(op->received));
  if (is_one_sided()) open_window();
  MPI_Barrier(WORLD);
}

static void end_case(void) {
  if (is_one_sided()) close_window();
  if (op->received == each_neighbour) MPI_Comm_free(&halo);
  munmap(pool, pool_bytes);
}

/* The timing loop. */

static int64_t computation_ns, computed_ns;

static void compute_and_wait(void) {
  const long stretches = options.test_calls > 0 ? options.test_calls : 1;
  for (long stretch = 0; stretch < stretches && computation_ns > 0; ++stretch) {
    computed_ns += compute(computation_ns / stretches);
    int is_done;
    if (options.test_calls > 0) MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
  }
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static int64_t time_one_call(void) {
  if (op->kind == probes) {
    step_ns = 0;
    rank == 0 ? probe_sender() : probe_receiver();
    return step_ns;
  }
  const int64_t start = now_ns();
  is_one_sided() ? transfer(op->call, op->sent == a_window ? window_messages : 1) : op->call();
  if (options.nonblocking) compute_and_wait();
  return now_ns() - start;
}

static void between_calls(void) {
  if (new_comm != MPI_COMM_NULL) MPI_Comm_free(&new_comm);
  if (is_one_sided()) MPI_Barrier(WORLD);
  if (is_cold) use_buffers((size_t)(in - pool + set_bytes) % pool_bytes);
  if (is_rewritten) {
    rewrite(in, in_bytes);
    rewrite(out, out_bytes);
    if (is_one_sided()) rewrite(window_memory, in_bytes);
  }
  if (options.barriers || (is_rewritten && is_one_sided())) MPI_Barrier(WORLD);
  if (options.skew_ns > 0) compute((int64_t)(drand48() * (double)options.skew_ns));
}

static int64_t time_calls(long calls) {
  int64_t total = 0;
  for (long done = 0; done < calls; ++done) {
    /* SIGALRM ends a job in which the library hangs. */
    if (done % 65536 == 0) alarm(options.iterations > 0 ? 0 : 600);
    total += time_one_call();
    between_calls();
  }
  return total;
}

/* These two use messages, since the library's collectives are under test. */

static double broadcast_from_rank_0(double value) {
  if (rank != 0) MPI_Recv(&value, 1, MPI_DOUBLE, 0, report_tag, WORLD, MPI_STATUS_IGNORE);
  for (int to = 1; rank == 0 && to < ranks; ++to)
    MPI_Send(&value, 1, MPI_DOUBLE, to, report_tag, WORLD);
  return value;
}

static void print_from_each_rank(const char* what, double value) {
  if (rank != 0) {
    MPI_Send(&value, 1, MPI_DOUBLE, 0, report_tag, WORLD);
    return;
  }
  printf(MARK "%s %.9g", what, value);
  for (int from = 1; from < ranks; ++from) {
    MPI_Recv(&value, 1, MPI_DOUBLE, from, report_tag, WORLD, MPI_STATUS_IGNORE);
    printf(" %.9g", value);
  }
  printf("\n");
  fflush(stdout);
}

/* Returns how many calls fill the budget. The batches also warm the caches and predictors. */
static long estimate_iterations(void) {
  for (long batch = 1;; batch *= 4) {
    const int64_t start = now_ns();
    time_calls(batch);
    const double elapsed_us = broadcast_from_rank_0((double)(now_ns() - start) / 1e3);
    if (elapsed_us < 2000 || batch == 1) continue;
    const long calls = (long)((double)(options.budget_us * batch) / elapsed_us);
    return calls > 5 ? calls : 5;
  }
}

/* The latency between the cores of ranks 0 and 1, as native/core_latency.hpp measures it. */

enum { latency_lines = 16, latency_batches = 8, words_apart = 32 };
static MPI_Win latency_window;
static uint64_t* latency_words;

static void share_latency_lines(void) {
  MPI_Aint bytes = rank == 0 ? latency_lines * words_apart * sizeof(uint64_t) : 0;
  int unit = 0;
  MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, &latency_words, &latency_window);
  if (rank == 0) memset(latency_words, 0, bytes);
  MPI_Win_shared_query(latency_window, 0, &bytes, &unit, &latency_words);
  MPI_Barrier(WORLD);
}

static void await_turn(const uint64_t* word) {
  while ((int)(__atomic_load_n(word, __ATOMIC_ACQUIRE) % 2) != rank) continue;
}

static double core_latency_ns(void) {
  if (ranks < 2 || rank >= 2 || options.oversubscribed) return 0;
  int64_t fastest = INT64_MAX;
  for (int batch = 0; batch < latency_batches; ++batch) {
    const int64_t start = now_ns();
    for (int line = 0; line < latency_lines; ++line) {
      uint64_t* word = latency_words + line * words_apart;
      await_turn(word);
      __atomic_store_n(word, *word + 1, __ATOMIC_RELEASE);
      if (rank == 0) await_turn(word);
    }
    const int64_t elapsed = now_ns() - start;
    if (elapsed < fastest) fastest = elapsed;
  }
  return (double)fastest / (2 * latency_lines);
}

/* A hypervisor that has moved the cores apart or together often moves them back within a second.
 * Each case adds to the time that the job may wait for that. Returns the last latency. */
static double await_usual_latency(void) {
  static int64_t patience_ns = 500000000;
  const int64_t deadline = now_ns() + patience_ns + 150000000;
  for (;;) {
    const double ns = core_latency_ns();
    const int is_usual = ns >= options.least_latency_ns && ns <= options.most_latency_ns;
    patience_ns = deadline - now_ns();
    if (broadcast_from_rank_0(is_usual || patience_ns <= 0) != 0) return ns;
  }
}

/* Each rank draws its own delays. Neighbouring seeds would give related sequences. */
static void seed_delays(void) {
  srand48(options.seed ^ (options.seed >> 32));
  long seed = 0;
  for (int earlier = 0; earlier <= rank; ++earlier) seed = lrand48();
  srand48(seed);
}

/* Returns how many calls to time. */
static long warm_up(void) {
  time_calls(options.warm_up);
  const long suggested = estimate_iterations();
  /* The reports of the pilot run have parted the ranks. */
  if (options.skew_ns > 0 || options.nonblocking) time_calls(1);
  return options.iterations > 0 ? options.iterations : suggested;
}

static void time_case(void) {
  start_case();
  seed_delays();
  const double before_ns = await_usual_latency();
  computation_ns = 0;
  long calls = warm_up();
  double pure_ns = 0;
  if (options.nonblocking && options.compute_ns != 0) {
    pure_ns = (double)time_calls(calls) / (double)calls;
    computation_ns = options.compute_ns > 0 ? options.compute_ns : (int64_t)pure_ns;
    calls = warm_up();
  }
  computed_ns = 0;
  const int64_t start = now_ns();
  const int64_t cpu_start = read_clock(CLOCK_THREAD_CPUTIME_ID);
  const int64_t total_ns = time_calls(calls);
  const double cpu_share =
      (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_start) / (double)(now_ns() - start);
  const double after_ns = core_latency_ns();
  end_case();
  if (options.nonblocking && options.compute_ns == 0) pure_ns = (double)total_ns / (double)calls;

  if (rank == 0) printf(MARK "calls %ld\n" MARK "latency %g %g\n", calls, before_ns, after_ns);
  print_from_each_rank("cpu_share", cpu_share);
  print_from_each_rank("compute_us", (double)computed_ns / 1e3 / (double)calls);
  print_from_each_rank("pure_us", pure_ns / 1e3);
  print_from_each_rank("call_us", (double)total_ns / 1e3 / (double)calls);
}

/* What the library says about itself. */

enum { name_bytes = 256 };

static int read_integer(MPI_T_cvar_handle handle, MPI_Datatype kind, long long* value) {
  union {
    int plain;
    unsigned without_sign;
    long long wide;
    _Bool flag;
  } read = {.wide = 0};
  const int is_wide =
      kind == MPI_UNSIGNED_LONG || kind == MPI_UNSIGNED_LONG_LONG || kind == MPI_COUNT;
  if (!is_wide && kind != MPI_INT && kind != MPI_UNSIGNED && kind != MPI_C_BOOL) return 0;
  if (MPI_T_cvar_read(handle, &read) != MPI_SUCCESS) return 0;
  *value = kind == MPI_INT        ? read.plain
           : kind == MPI_UNSIGNED ? read.without_sign
           : is_wide              ? read.wide
                                  : read.flag;
  return 1;
}

/* Writes the name of the value into `word`, or an empty string. */
static void name_value(MPI_T_enum words, long long value, char word[name_bytes]) {
  int items = 0, no_bytes = 0;
  if (words != MPI_T_ENUM_NULL) MPI_T_enum_get_info(words, &items, NULL, &no_bytes);
  for (int item = 0; item < items; ++item) {
    int number = 0, bytes = name_bytes;
    if (MPI_T_enum_get_item(words, item, &number, word, &bytes) == MPI_SUCCESS && number == value)
      return;
  }
  word[0] = '\0';
}

/* Prints a control variable of MPI_T, if it is an integer or the name of a file. */
static void describe_variable(int index) {
  char name[name_bytes], word[name_bytes];
  int bytes = name_bytes, no_bytes = 0, verbosity, binding, scope, values;
  MPI_Datatype kind;
  MPI_T_enum words;
  MPI_T_cvar_handle handle;
  if (MPI_T_cvar_get_info(index, name, &bytes, &verbosity, &kind, &words, NULL, &no_bytes, &binding,
                          &scope) != MPI_SUCCESS ||
      binding != MPI_T_BIND_NO_OBJECT ||
      MPI_T_cvar_handle_alloc(index, NULL, &handle, &values) != MPI_SUCCESS) {
    return;
  }
  long long value;
  if (values == 1 && read_integer(handle, kind, &value)) {
    name_value(words, value, word);
    printf(MARK "variable %s\t%lld\t%s\n", name, value, word);
  } else if (kind == MPI_CHAR && strcasestr(name, "_file") != NULL) {
    /* Open MPI can write more than the `values` that it announces. */
    static char text[1 << 17];
    if (MPI_T_cvar_read(handle, text) == MPI_SUCCESS) printf(MARK "variable %s\t%s\n", name, text);
  }
  MPI_T_cvar_handle_free(&handle);
}

static void describe(void) {
  static char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length, provided, variables = 0;
  MPI_Get_library_version(version, &length);
  for (char* line = strtok(version, "\n"); line != NULL; line = strtok(NULL, "\n")) {
    printf(MARK "version %s\n", line);
  }
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) == MPI_SUCCESS)
    MPI_T_cvar_get_num(&variables);
  for (int index = 0; index < variables; ++index) describe_variable(index);
  fflush(stdout);
}

/* The job. */

/* Returns 0, or an errno. */
static int pin(long as_rank) {
  const char* cpu = options.cpus;
  for (; as_rank > 0 && cpu != NULL; --as_rank) cpu = strchr(cpu + 1, ',');
  if (cpu == NULL) return EINVAL;
  const int number = atoi(cpu + (*cpu == ','));
  cpu_set_t* set = CPU_ALLOC(number + 1);
  const size_t bytes = CPU_ALLOC_SIZE(number + 1);
  CPU_ZERO_S(bytes, set);
  CPU_SET_S(number, bytes, set);
  const int error = sched_setaffinity(0, bytes, set) == 0 ? 0 : errno;
  CPU_FREE(set);
  return error;
}

/* MPI_Init touches the queues first, which decides their NUMA node. So the rank has to be in place
 * before MPI can say which it is. */
static void pin_early(void) {
  const char* const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
  for (int index = 0; index < COUNT_OF(variables); ++index) {
    if (getenv(variables[index]) == NULL) continue;
    pin(atol(getenv(variables[index])));
    return;
  }
}

static void set_option(char* key) {
#define OPTION(name) {#name, &options.name}
  const struct {
    const char* name;
    const char** value;
  } words[] = {OPTION(cpus),   OPTION(op),   OPTION(type),   OPTION(reduction), OPTION(buffers),
               OPTION(window), OPTION(sync), OPTION(blocks), OPTION(grid),      OPTION(stencil)};
  const struct {
    const char* name;
    long* value;
  } numbers[] = {OPTION(bytes),          OPTION(root),           OPTION(barriers),
                 OPTION(transfers),      OPTION(evicting_bytes), OPTION(warm_up),
                 OPTION(iterations),     OPTION(budget_us),      OPTION(oversubscribed),
                 OPTION(nonblocking),    OPTION(compute_ns),     OPTION(test_calls),
                 OPTION(skew_ns),        OPTION(seed),           OPTION(least_latency_ns),
                 OPTION(most_latency_ns)};
  const char* value = strchr(key, '=') + 1;
  const size_t length = value - 1 - key;
  for (int index = 0; index < COUNT_OF(words); ++index) {
    if (strncmp(key, words[index].name, length) == 0 && words[index].name[length] == '\0')
      *words[index].value = value;
  }
  for (int index = 0; index < COUNT_OF(numbers); ++index) {
    if (strncmp(key, numbers[index].name, length) == 0 && numbers[index].name[length] == '\0')
      *numbers[index].value = atol(value);
  }
}

/* Prints where the job runs, for shmsim to check. Returns whether it can be timed. */
static int announce(void) {
  const int pin_error = pin(rank);
  MPI_Comm node;
  int on_node;
  MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &on_node);
  MPI_Comm_free(&node);
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  if (rank == 0) printf(MARK "host %s\n" MARK "ranks %d %d\n", host, ranks, on_node);
  print_from_each_rank("pin_error", pin_error);

  int wanted = 1;
  for (const char* letter = options.cpus; *letter != '\0'; ++letter) wanted += *letter == ',';
  return ranks == wanted && on_node == ranks;
}

/* glibc returns freed memory to the kernel only from twice the size of the largest block that has
 * been freed, up to 32 MiB. Whether a library's temporary buffers fault in on each call would
 * otherwise depend on the earlier cases. */
static void settle_heap(void) {
  void* volatile block = malloc(31 << 20);
  free(block);
}

int main(int argc, char** argv) {
  int next = 1;
  for (; next < argc && strchr(argv[next], '=') != NULL; ++next) set_option(argv[next]);
  if (options.cpus == NULL) {
    fputs("shmsim runs this program itself, for --mpi\n", stderr);
    return 2;
  }
  pin_early();
  settle_heap();
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  new_comm = MPI_COMM_NULL;
  partner = (rank + ranks / 2) % ranks;
  counts = malloc(ranks * sizeof *counts);
  offsets = malloc(ranks * sizeof *offsets);
  own_counts = malloc(ranks * sizeof *own_counts);
  own_offsets = malloc(ranks * sizeof *own_offsets);
  requests = malloc((size_t)window_messages * ranks * sizeof *requests);
  if (announce()) {
    share_latency_lines();
    for (; next < argc; ++next) {
      if (is(argv[next], "time")) {
        time_case();
      } else if (!is(argv[next], "describe")) {
        set_option(argv[next]);
      } else if (rank == 0) {
        describe();
      }
    }
    MPI_Win_free(&latency_window);
  }
  MPI_Finalize();
  return 0;
}
