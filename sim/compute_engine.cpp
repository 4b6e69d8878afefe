#include "shmsim/sim/compute_engine.hpp"

#include <bit>
#include <cmath>

#include "shmsim/sim/transport.hpp"

namespace shmsim::sim {
namespace {

/// Less than this evicts nothing, and loads no link.
constexpr double least_bytes = 16 * kib;
/// No cache keeps anything behind a working set of this size.
constexpr std::size_t most_working_set = 4 * gib;

// Traffic moves in slices, so that it is spread over its stretch.
constexpr double bytes_in_slice = 1 * mib;
constexpr double most_slices = 16;

// The lines of code and private data that a call misses one after another, if all are evicted. They
// come from bench/inputs/cold_calls.c.
constexpr std::size_t function_lines = 8;
constexpr std::size_t collective_lines = 24;
constexpr std::size_t kernel_lines = 64;
static_assert(kernel_lines * line_bytes <= page_bytes);
constexpr std::size_t most_paths = 1024;

/// Rounds to two significant bits, so that a working set breaks into few runs.
std::size_t rounded_coarsely(double bytes) {
  const auto exact = std::min(static_cast<std::size_t>(bytes), most_working_set);
  const std::size_t step = std::bit_floor(exact) / 2;
  return (exact + step / 2) / step * step;
}

Region populated(std::size_t bytes, const Location& home) {
  Region region(bytes, page_bytes);
  RangeModel::populate({region, 0, bytes}, home);
  return region;
}

}  // namespace

ComputeEngine::ComputeEngine(Transport& transport, std::vector<Location> cores)
    : transport_(transport),
      node_(transport.node_),
      clock_(transport.clock_),
      cores_(std::move(cores)),
      code_(populated(most_paths * page_bytes, cores_.front())),
      fetched_after_(most_paths) {
  for (const Location& core : cores_) {
    data_.push_back(populated(most_working_set, core));
    slowdown_ = std::max(slowdown_, node_.slowdown(core));
  }
  transport_.application_ = this;
}

ComputeEngine::~ComputeEngine() {
  transport_.application_ = nullptr;
}

std::size_t ComputeEngine::cores_used(const Computation& work) const {
  if (cores_.size() == 1 || work.total <= work.longest) return 1;
  const double threads = in_nanoseconds(work.total) / in_nanoseconds(work.longest);
  return std::min(static_cast<std::size_t>(std::lround(threads)), cores_.size());
}

Duration ComputeEngine::time_on_cores(const Computation& work) const {
  const Duration time = std::max(work.longest, work.total / std::ssize(cores_));
  return slowdown_ == 1 ? time : scaled(time, slowdown_);
}

// What comes from memory is new to the caches. The rest is the working set of earlier stretches,
// and using it again evicts no more than its size.
void ComputeEngine::fill_caches(const Computation& work) {
  if (work.touched_bytes < least_bytes) return;
  clock_.sleep_until(clock_.now());
  ++fillings_;
  const std::size_t cores = cores_used(work);
  const double fresh = work.memory_bytes / static_cast<double>(cores);
  const double reused = work.touched_bytes / static_cast<double>(cores) - fresh;
  for (std::size_t core = 0; core < cores; ++core) {
    if (fresh >= line_bytes) {
      node_.range_model.pass_through(cores_[core], static_cast<std::size_t>(fresh));
    }
    if (reused < least_bytes) continue;
    CopyCost in_the_traffic;
    node_.range_model.read({data_[core], 0, rounded_coarsely(reused)}, cores_[core],
                           in_the_traffic);
  }
}

// Instructions and traffic overlap, as in a roofline. Each slice moves as fast as the links allow,
// so a rank that needs little bandwidth keeps its pace even on a saturated link.
Duration ComputeEngine::run(const Computation& work, Instant begin) {
  const Duration time = time_on_cores(work);
  const double bytes = work.l3_bytes + work.memory_bytes;
  Duration stalled{};
  if (bytes >= least_bytes) {
    const Instant unstalled_end = std::max(clock_.now(), begin + time);
    const auto slices = static_cast<int>(std::clamp(bytes / bytes_in_slice, 1.0, most_slices));
    for (int slice = 0; slice < slices; ++slice) {
      clock_.spend_until(Activity::compute, begin + time / slices * slice);
      move_slice(work, 1.0 / slices);
    }
    stalled = std::max(Duration{}, clock_.now() - unstalled_end);
  }
  transport_.compute(std::max(Duration{}, begin + time - clock_.now()));
  return stalled;
}

void ComputeEngine::move_slice(const Computation& work, double share) {
  const Instant now = clock_.sleep_until(clock_.now());
  const std::size_t cores = cores_used(work);
  const double each = share / static_cast<double>(cores);
  cost_.clear();
  for (std::size_t core = 0; core < cores; ++core) {
    node_.range_model.charge_stream(cores_[core], each * work.l3_bytes, each * work.memory_bytes,
                                    cost_);
  }
  const Duration alone = picoseconds((cost_.l3_ps + cost_.stream_ps) / static_cast<double>(cores));
  clock_.spend_until(Activity::compute, join_links(node_, clock_, cost_, now, now + alone, uses_));
  wait_for_resources(clock_, uses_);
}

void ComputeEngine::enter_library(std::size_t function, bool is_collective) {
  fetch_code(1 + function % (most_paths - 1), is_collective ? collective_lines : function_lines);
}

void ComputeEngine::enter_kernel() {
  fetch_code(0, kernel_lines);
}

// Without computation in between, a call finds its code as a benchmark does. The library's
// overheads already include that.
void ComputeEngine::fetch_code(std::size_t path, std::size_t lines) {
  if (std::exchange(fetched_after_[path], fillings_) == fillings_) return;
  const Range range{code_, path * page_bytes, path * page_bytes + lines * line_bytes};
  if (node_.range_model.is_hot(range, cores_.front().core, /*writing=*/false)) return;
  clock_.sleep_until(clock_.now());
  cost_.clear();
  node_.range_model.read(range, cores_.front(), cost_);
  clock_.work_alone(Activity::line, cost_.read_latency * static_cast<std::int64_t>(lines));
}

}  // namespace shmsim::sim
