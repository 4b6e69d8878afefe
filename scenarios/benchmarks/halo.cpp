// The neighbourhood collectives, as a halo exchange on a periodic grid.
#include "shmsim/scenarios/benchmarks/halo.hpp"

#include <cmath>
#include <cstdlib>

#include <fmt/ranges.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/scenarios/benchmarks/overlap.hpp"
#include "shmsim/scenarios/benchmarks/payload_rank.hpp"

namespace shmsim {
namespace {

constexpr std::array halo_parameters{halo_dimensions, halo_stencil, compute_ns, test_calls};

/// In each direction, a rank sends to the neighbour ahead and receives from the one behind.
struct Direction {
  int ahead = 0;
  int behind = 0;
};

std::vector<int> sides_of(const Benchmark& benchmark, int ranks) {
  return grid_sides(ranks, static_cast<int>(value_in(benchmark, halo_dimensions)));
}

/// Ranks are numbered by rows, as in MPI. On a side of 2, two directions lead to one neighbour.
std::vector<Direction> directions_of(const Benchmark& benchmark, int rank, int ranks) {
  const std::vector<int> sides = sides_of(benchmark, ranks);
  const bool is_box = word_in<Stencil>(benchmark, halo_stencil) == Stencil::box;
  std::vector<Direction> directions;
  // Each digit of `steps`, in base 3, is the step along one side.
  for (int steps = 0; steps < std::pow(3, sides.size()); ++steps) {
    Direction direction;
    int sides_crossed = 0;
    int digits = steps;
    int stride = ranks;
    for (const int side : sides) {
      const int step = std::exchange(digits, digits / 3) % 3 - 1;
      stride /= side;
      const int position = rank / stride % side;
      direction.ahead += (position + side + step) % side * stride;
      direction.behind += (position + side - step) % side * stride;
      sides_crossed += std::abs(step);
    }
    if (sides_crossed == 1 || (is_box && sides_crossed > 1)) directions.push_back(direction);
  }
  return directions;
}

class HaloRank : public PayloadRank {
 public:
  HaloRank(Comm& comm, const Benchmark& benchmark, Payload payload, Content content,
           std::size_t cache_bytes)
      : PayloadRank(comm, benchmark, std::move(payload), content, cache_bytes),
        directions_(directions_of(benchmark, comm.rank(), comm.size())) {}

  void call() override { run_as_schedule(comm_); }

 protected:
  /// The libraries start all messages at once, whether the call blocks or not.
  void run_as_schedule(Comm& comm) {
    comm.transport().charge(comm.library().messaging().overheads.collective);
    const std::size_t bytes = benchmark_.bytes;
    const bool sends_one_block = call_.in.size() == bytes;
    for (std::size_t at = 0; at < directions_.size(); ++at) {
      requests_.push_back(comm.irecv(call_.out.subspan(at * bytes, bytes), directions_[at].behind));
    }
    for (std::size_t at = 0; at < directions_.size(); ++at) {
      const ConstBytes block = call_.in.subspan(sends_one_block ? 0 : at * bytes, bytes);
      requests_.push_back(comm.isend(block, directions_[at].ahead));
    }
    comm.wait_all(requests_);
  }

 private:
  std::vector<Direction> directions_;
  Requests requests_;
};

class HaloOp final : public PayloadOp {
 public:
  /// `pattern` is alltoall or allgather.
  HaloOp(std::string_view name, Collective pattern, bool nonblocking)
      : PayloadOp(name, "the block from one rank to a neighbour"),
        pattern_(pattern),
        nonblocking_(nonblocking) {}

  bool is_nonblocking() const override { return nonblocking_; }
  bool is_basic() const override { return false; }
  std::span<const Parameter> parameters() const override {
    return std::span(halo_parameters).first(nonblocking_ ? 4 : 2);
  }

  void validate(const Benchmark& /*benchmark*/, int ranks) const override {
    if (ranks < 2) throw InputError("--ranks: {} needs at least 2 ranks", name());
  }

  std::unique_ptr<BenchmarkRank> make_rank(Comm& comm, const Benchmark& benchmark, Content content,
                                           std::size_t cache_bytes) const override {
    return make_in_form<HaloRank>(comm, benchmark, payload_of(benchmark, comm.rank(), comm.size()),
                                  content, cache_bytes);
  }

  ExecutedAlgorithm executed(const Benchmark& benchmark, const Library& /*library*/,
                             const std::vector<CallDetails>& details) const override {
    const auto ranks = static_cast<int>(details.size());
    return {.name = "linear_nb",
            .reasons = {fmt::format("{} messages at once from each rank, on a periodic grid of {}",
                                    directions_of(benchmark, 0, ranks).size(),
                                    fmt::join(sides_of(benchmark, ranks), " x "))}};
  }

 private:
  Payload payload_of(const Benchmark& benchmark, int rank, int ranks) const override {
    const std::vector<Direction> directions = directions_of(benchmark, rank, ranks);
    const int blocks = pattern_ == Collective::alltoall ? static_cast<int>(directions.size()) : 1;
    const auto contents = [&](int sender, int at) { return sender * blocks + at % blocks; };
    std::vector<int> sent;
    std::vector<int> received;
    for (int at = 0; at < std::ssize(directions); ++at) {
      if (at < blocks) sent.push_back(contents(rank, at));
      received.push_back(contents(directions[at].behind, at));
    }
    return Payload::of_messages(benchmark.bytes, sent, received);
  }

  Collective pattern_;
  bool nonblocking_;
};

}  // namespace

std::vector<int> grid_sides(int ranks, int dimensions) {
  if (ranks == 1) return {};
  if (dimensions == 1) return {ranks};
  for (int longest = 2;; ++longest) {
    if (ranks % longest != 0) continue;
    std::vector<int> sides = grid_sides(ranks / longest, dimensions - 1);
    if (!sides.empty() && sides.front() > longest) continue;
    sides.insert(sides.begin(), longest);
    return sides;
  }
}

std::vector<const Op*> halo_ops() {
  static const std::vector<HaloOp> table{
      {"neighbor_alltoall", Collective::alltoall, false},
      {"neighbor_allgather", Collective::allgather, false},
      {"ineighbor_alltoall", Collective::alltoall, true},
      {"ineighbor_allgather", Collective::allgather, true},
  };
  return ops_in(table);
}

}  // namespace shmsim
