#include "shmsim/scenarios/workload.hpp"

namespace shmsim {
namespace {

constexpr int window_messages = 64;
constexpr int data_tag = 1;
constexpr int acknowledgement_tag = 2;

Problem problem_of(const Benchmark& benchmark, int ranks) {
  const Shape shape = shape_of(benchmark, ranks);
  Problem problem{shape.collective, shape.bytes, shape.type, benchmark.reduction, benchmark.root};
  if (shape.collective != Collective::reduce_scatter) return problem;

  // As in OSU's benchmark, the first ranks get one each of the elements that are left over.
  const std::size_t element = size_of(shape.type);
  const auto longer = static_cast<int>(shape.elements() % ranks);
  problem.bytes = shape.elements() / ranks * element;
  if (shape.blocks_vary) {
    problem.block_bytes = [=, least = problem.bytes](int /*from*/, int to) {
      return to < longer ? least + element : least;
    };
  }
  return problem;
}

int window_receiver(const Benchmark& benchmark) {
  return benchmark.op == Op::bandwidth ? 1 : benchmark.root;
}

Payload payload_of(const Benchmark& benchmark, int rank, int ranks) {
  if (collective_of(benchmark.op)) return {problem_of(benchmark, ranks), rank, ranks};
  if (benchmark.op == Op::pingpong) return {benchmark.bytes, rank, 1 - rank};
  // All messages land in one buffer, so all are alike.
  if (rank == window_receiver(benchmark)) return {benchmark.bytes, std::nullopt, 0};
  return {benchmark.bytes, 0, std::nullopt};
}

/// How much other data it takes to push something out of the caches, which do not evict by age
/// alone.
std::size_t evicting_bytes(const Benchmark& benchmark, std::size_t cache_bytes) {
  return benchmark.buffers == Buffers::cold ? 4 * cache_bytes : 0;
}

std::size_t pool_bytes(const Payload& payload, std::size_t evicting_bytes) {
  return payload.bytes() + round_up(evicting_bytes, payload.bytes());
}

}  // namespace

int active_ranks(const Benchmark& benchmark, int ranks) {
  return benchmark.op == Op::pingpong || benchmark.op == Op::bandwidth ? 2 : ranks;
}

bool keeps_time(const Benchmark& benchmark, int rank) {
  if (collective_of(benchmark.op)) return true;
  return rank == (benchmark.op == Op::message_rate ? benchmark.root : 0);
}

int operations_per_call(const Benchmark& benchmark, int ranks) {
  if (collective_of(benchmark.op)) return 1;
  if (benchmark.op == Op::pingpong) return 2;
  return window_messages * (active_ranks(benchmark, ranks) - 1);
}

std::size_t memory_needed(const Benchmark& benchmark, int rank, int ranks,
                          std::size_t cache_bytes) {
  const Payload payload = payload_of(benchmark, rank, ranks);
  const std::size_t evicting = evicting_bytes(benchmark, cache_bytes);
  // A check holds what it found beside what it expected.
  return pool_bytes(payload, evicting) + evicting + 2 * payload.bytes();
}

Workload::Workload(Comm& comm, const Benchmark& benchmark, Content content, std::size_t cache_bytes)
    : comm_(comm),
      endpoint_(comm.endpoint()),
      benchmark_(benchmark),
      payload_(payload_of(benchmark, comm.rank(), comm.size())),
      evictor_(endpoint_.allocate(evicting_bytes(benchmark, cache_bytes), Content::timing_only)),
      pool_(endpoint_.allocate(pool_bytes(payload_, evictor_.size()), content)) {
  payload_.fill(endpoint_, pool_, /*seed=*/0);
  // Otherwise buffers that only other ranks read would stay in this rank's caches for good.
  rewrite(evictor_);
  use_buffers(0);
  comm_.barrier();
  endpoint_.traffic = {};
}

Workload::~Workload() {
  endpoint_.deallocate(pool_);
  endpoint_.deallocate(evictor_);
}

void Workload::call() {
  switch (benchmark_.op) {
    case Op::pingpong: pingpong(); break;
    case Op::bandwidth:
    case Op::message_rate:
      if (const int receiver = window_receiver(benchmark_); comm_.rank() != receiver) {
        send_window(receiver);
      } else {
        receive_windows(benchmark_.op == Op::bandwidth ? 0 : any_source);
      }
      break;
    default: comm_.run(call_, benchmark_.choice());
  }
}

void Workload::between_calls() {
  traffic_ = endpoint_.traffic;
  previous_ = current_;
  if (benchmark_.buffers == Buffers::cold) {
    use_buffers((current_.data() - pool_.data() + payload_.bytes()) % pool_.size());
  } else if (benchmark_.buffers == Buffers::rewritten) {
    if (benchmark_.op != Op::bcast) rewrite(payload_.in(current_));
    rewrite(call_.out);
  }
  // A barrier separates itself, and so does an exchange of two ranks that have nothing else to do.
  const bool in_step = benchmark_.op == Op::barrier ||
                       ((benchmark_.op == Op::pingpong || benchmark_.op == Op::bandwidth) &&
                        benchmark_.buffers != Buffers::rewritten);
  if (benchmark_.method == Method::osu && !in_step) comm_.barrier();
  endpoint_.traffic = {};
}

void Workload::verify() {
  payload_.check(endpoint_, previous_, /*seed=*/0);
  // Every call so far had the same result, which only the first may have written.
  payload_.fill(endpoint_, current_, /*seed=*/1);
  call();
  payload_.check(endpoint_, current_, /*seed=*/1);
}

void Workload::use_buffers(std::size_t offset) {
  current_ = pool_.subspan(offset, payload_.bytes());
  call_ = collective_of(benchmark_.op)
              ? payload_.call(current_)
              : Call{.in = payload_.in(current_), .out = payload_.out(current_)};
}

// Reads and writes every byte, and leaves the values that the check expects.
void Workload::rewrite(Bytes buffer) {
  if (!buffer.empty()) endpoint_.combine(buffer.data(), buffer, buffer, Type::int8, Operator::max);
}

void Workload::pingpong() {
  if (comm_.rank() == 0) {
    comm_.send(call_.in, 1, data_tag);
    comm_.recv(call_.out, 1, data_tag);
  } else {
    comm_.recv(call_.out, 0, data_tag);
    comm_.send(call_.in, 0, data_tag);
  }
}

void Workload::send_window(int to) {
  for (int message = 0; message < window_messages; ++message) {
    requests_.push_back(comm_.isend(call_.in, to, data_tag));
  }
  comm_.wait_all(requests_);
  comm_.recv({}, to, acknowledgement_tag);
}

void Workload::receive_windows(int from) {
  for (int left = operations_per_call(benchmark_, comm_.size()); left > 0; --left) {
    requests_.push_back(comm_.irecv(call_.out, from, data_tag));
  }
  comm_.wait_all(requests_);
  for (int sender = 0; sender < comm_.size(); ++sender) {
    if (sender != comm_.rank()) comm_.send({}, sender, acknowledgement_tag);
  }
}

}  // namespace shmsim
