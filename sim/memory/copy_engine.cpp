#include "shmsim/sim/memory/copy_engine.hpp"

#include <fmt/core.h>

#include "shmsim/sim/memory/contention.hpp"

namespace shmsim::sim {
namespace {

/// Up to this size, an access to shared memory is simulated line by line.
constexpr std::size_t small_bytes = 4 * line_bytes;
/// A copy of this length pays half of `ramp_latencies`.
constexpr std::size_t ramp_bytes = 4 * line_bytes;

/// The whole lines inside a large access. The range model handles these.
struct Interior {
  std::size_t begin;
  std::size_t end;

  Interior(const MemoryRef& ref, std::size_t bytes)
      : begin(round_up(ref.offset, line_bytes)),
        end((ref.offset + bytes) / line_bytes * line_bytes) {}
};

void prefetch_state(const MemoryRef& ref, std::size_t bytes) {
  if (!ref.is_shared()) return;
  const auto [begin, end] = Interior(ref, bytes);
  ref.allocation->region.states.prefetch(begin);
  if (end < ref.offset + bytes) prefetch_on_host(ref.allocation->directory->find(end));
}

}  // namespace

CopyEngine::CopyEngine(Node& node, RankClock& clock, LoadStoreUnit& lines)
    : node_(node),
      clock_(clock),
      lines_(lines),
      here_(node.placement[clock.rank()]),
      slowdown_(node.slowdown(here_)),
      l1_ps_per_byte_(node.parameters.copy_l1_ps_per_byte * slowdown_),
      l1_bytes_(static_cast<double>(node.topology.cores[here_.core].l1_bytes)),
      has_core_alone_(node.ranks_on_core[here_.core] == 1),
      in_flight_(node.copies[here_.thread]) {}

// glibc copies these sizes with `rep movsb`, which a Zen 3 runs byte by byte if the page offsets
// suggest an overlap. The offsets of a real library's shared buffers are not known.
bool CopyEngine::is_aliased(const Pass& pass) const {
  constexpr std::size_t least_bytes = 2113;
  constexpr std::size_t vector_bytes = 32;
  const auto is_private = [](const MemoryRef& ref) {
    return ref.allocation != nullptr && !ref.is_shared();
  };
  if (pass.bytes < least_bytes || pass.activity != Activity::copy ||
      !is_private(pass.destination) || !is_private(pass.sources.front())) {
    return false;
  }
  const std::size_t ahead =
      (pass.destination.address() - pass.sources.front().address()) % page_bytes;
  return ahead > 0 && ahead < vector_bytes && pass.stores == Stores::plain &&
         pass.bytes < node_.topology.cores[here_.core].l2_bytes;
}

Duration CopyEngine::time_in_cache(const Pass& pass, bool hot) const {
  const MachineParameters& machine = node_.parameters;
  const auto bytes = static_cast<double>(pass.bytes);
  double ps_per_byte = machine.copy_l2_ps_per_byte;
  if (pass.activity == Activity::kernel_copy) {
    ps_per_byte = machine.cma_copy_ps_per_byte;
  } else if (hot) {
    const double in_l1 =
        Cache::survival(bytes * static_cast<double>(pass.sources.size() + 1), l1_bytes_);
    ps_per_byte += in_l1 * (machine.copy_l1_ps_per_byte - ps_per_byte);
  }
  if (pass.activity == Activity::reduction) ps_per_byte += machine.combine_ps_per_byte;
  if (is_aliased(pass)) ps_per_byte += machine.aliased_copy_ps_per_byte;
  return lines_.hit() + picoseconds(bytes * ps_per_byte * slowdown_);
}

// The kernel copies with one string instruction, which has its own cost for bytes that miss the L2.
Duration CopyEngine::time_of_misses(const Pass& pass) const {
  const double near_ps = pass.activity == Activity::kernel_copy
                             ? cost_.missed_bytes * node_.parameters.cma_miss_ps_per_byte
                             : cost_.l3_ps;
  return picoseconds((near_ps + cost_.stream_ps) * slowdown_);
}

// Prefetchers need a few misses to detect a stream. Until then, fewer lines are in flight.
Duration CopyEngine::ramp_time(Duration latencies, std::size_t bytes) const {
  const double share = static_cast<double>(bytes) / static_cast<double>(bytes + ramp_bytes);
  return scaled(latencies, node_.parameters.ramp_latencies * share);
}

LineTransfer CopyEngine::read(const MemoryRef& ref, const Pass& pass) {
  const std::size_t bytes = pass.bytes;
  const double cached_share =
      pass.activity == Activity::kernel_copy ? node_.parameters.cma_cached_share : 1;
  const double far_ps_before = cost_.stream_ps;
  LineTransfer last{};
  const auto request = [&](std::size_t begin, std::size_t end) {
    if (begin == end) return;
    const LineTransfer transfer = lines_.request_lines(ref, begin, end);
    if (transfer.done > last.done) last = transfer;
  };
  if (!ref.is_shared()) {
    node_.range_model.read(ref.range(bytes).in_whole_lines(), here_, cost_, cached_share);
  } else if (bytes <= small_bytes) {
    request(ref.offset, ref.offset + bytes);
  } else {
    const auto [begin, end] = Interior(ref, bytes);
    request(ref.offset, begin);
    request(end, ref.offset + bytes);
    ref.allocation->directory->untrack_range(begin, end,
                                             [&](auto line) { request(line, line + 1); });
    node_.range_model.read({ref.allocation->region, begin, end}, here_, cost_, cached_share);
  }
  if (bytes > in_flight_bytes) find_fetcher(ref, bytes, cost_.stream_ps > far_ps_before);
  return last;
}

// The range model counts data as in an L3 once a core has begun to read them. A sibling that reads
// them at the same time cannot get ahead of that core.
void CopyEngine::find_fetcher(const MemoryRef& source, std::size_t bytes, bool fetches) {
  const auto reads_source = [&](int thread) {
    const CopyInFlight& copy = node_.copies[thread];
    return copy.address == source.address() && copy.bytes == bytes;
  };
  int fetcher = here_.thread;
  if (cost_.sibling != RangeState::nobody) {
    const int sibling = node_.distances.core(cost_.sibling).thread;
    if (reads_source(sibling) && reads_source(node_.copies[sibling].fetcher)) {
      fetcher = node_.copies[sibling].fetcher;
    }
  }
  if (!fetches && fetcher == here_.thread) return;
  in_flight_.address = source.address();
  in_flight_.bytes = bytes;
  in_flight_.fetcher = fetcher;
}

void CopyEngine::follow_fetcher() {
  if (in_flight_.address == 0 || in_flight_.fetcher == here_.thread) return;
  const CopyInFlight& fetch = node_.copies[in_flight_.fetcher];
  in_flight_.uncontended_end = std::max(in_flight_.uncontended_end, fetch.uncontended_end);
  std::ranges::copy(fetch.resource_uses, std::back_inserter(in_flight_.resource_uses));
}

void CopyEngine::write(const MemoryRef& ref, std::size_t bytes, Stores stores) {
  const auto post = [&](std::size_t begin, std::size_t end) {
    if (begin < end) lines_.post_lines(ref, begin, end);
  };
  const auto write_range = [&](const Range& range) {
    if (stores == Stores::streaming) return node_.range_model.stream(range, here_, cost_);
    node_.range_model.write(range, here_, cost_);
  };
  if (!ref.is_shared()) {
    write_range(ref.range(bytes).in_whole_lines());
  } else if (bytes <= small_bytes) {
    post(ref.offset, ref.offset + bytes);
  } else {
    const auto [begin, end] = Interior(ref, bytes);
    post(ref.offset, begin);
    post(end, ref.offset + bytes);
    ref.allocation->directory->untrack_range(begin, end, [&](auto line) { post(line, line + 1); });
    write_range({ref.allocation->region, begin, end});
    lines_.count_new_lines(cost_.new_bytes / line_bytes);
  }
}

void CopyEngine::start(const Pass& pass) {
  // Only operands that are not hot go through the cost models, which requires the rank's turn.
  boost::container::static_vector<const MemoryRef*, 2> sources;
  for (const MemoryRef& source : pass.sources) {
    if (!is_hot(source, pass.bytes, /*writing=*/false)) sources.push_back(&source);
  }
  const MemoryRef& destination = pass.destination;
  const bool writes =
      destination.allocation != nullptr &&
      (pass.stores == Stores::streaming || !is_hot(destination, pass.bytes, /*writing=*/true));
  const bool small = pass.bytes <= small_bytes;
  activity_ = small && pass.activity == Activity::copy ? Activity::software : pass.activity;
  all_hits_ = sources.empty() && !writes;
  if (all_hits_) {
    in_flight_.uncontended_end = clock_.now() + time_in_cache(pass, /*hot=*/true);
    return;
  }

  if (small) {
    clock_.take_turn();
  } else {
    // Let the host prefetch the operands' state while other ranks take their turns.
    for (const MemoryRef* source : sources) prefetch_state(*source, pass.bytes);
    if (writes) prefetch_state(destination, pass.bytes);
    clock_.sleep_until(clock_.now());
  }

  const Instant began = clock_.now();
  if (node_.other_job) [[unlikely]] {
    node_.other_job->advance(began);
  }
  cost_.clear();
  LineTransfer lines{began, began};
  for (const MemoryRef* source : sources) {
    const LineTransfer transfer = read(*source, pass);
    if (transfer.done > lines.done) lines = transfer;
    report_remote_pages(*source, pass.bytes);
  }
  if (writes) {
    write(destination, pass.bytes, pass.stores);
    report_remote_pages(destination, pass.bytes);
  }

  // A side that continues where the last pass ended is already streaming, and pays no latency.
  const bool continues_reading =
      !sources.empty() && reading_.continues(sources.back()->address(), pass.bytes);
  const bool continues_writing = writes && writing_.continues(destination.address(), pass.bytes);
  const Duration read_latency = continues_reading ? Duration{} : cost_.read_latency;
  const Duration write_latency = continues_writing ? Duration{} : cost_.write_latency;
  lines_.await(lines);
  clock_.spend_until(Activity::line, began + read_latency);
  lines_.pay_faults(cost_.fault_time);
  streaming_since_ = clock_.now() + ramp_time(read_latency + write_latency, pass.bytes);
  in_flight_.uncontended_end = streaming_since_ + time_in_cache(pass, small) + time_of_misses(pass);
  // A shorter copy is bound by latency, and puts no load on the links.
  if (pass.bytes <= in_flight_bytes) return;
  follow_fetcher();
  in_flight_.uncontended_end =
      join_links(node_, clock_, cost_, began, in_flight_.uncontended_end, in_flight_.resource_uses);
}

void CopyEngine::complete() {
  if (all_hits_) return clock_.work_alone(activity_, in_flight_.uncontended_end - clock_.now());
  clock_.spend_until(activity_, in_flight_.uncontended_end);
  wait_for_resources(clock_, in_flight_.resource_uses);
  in_flight_.address = 0;
  if (activity_ != Activity::software) streaming_time_ += clock_.now() - streaming_since_;
  if (cost_.write_latency > Duration{}) lines_.post_range(cost_.write_latency);
}

void CopyEngine::pin_pages(int target, const MemoryRef& ref, std::size_t bytes) {
  clock_.spend(Activity::kernel_copy, nanoseconds(node_.parameters.cma_call_ns * slowdown_));
  // A rank's ordinary variables have no simulated pages, so they count as one table of base pages.
  if (ref.allocation == nullptr)
    return pin_in_table(target, target, 0, divide_up(bytes, node_.memory.base_page()));

  const std::size_t page = std::max(ref.allocation->region.page, node_.memory.base_page());
  const std::size_t table_bytes = node_.memory.bytes_of_page_table(*ref.allocation);
  for (std::size_t begin = ref.offset, end = begin + bytes; begin < end;) {
    const std::size_t table_begin = begin / table_bytes * table_bytes;
    const std::size_t stop = std::min(end, table_begin + table_bytes);
    pin_in_table(target, ref.allocation->address + table_begin, begin / table_bytes,
                 divide_up(stop, page) - begin / page);
    begin = stop;
  }
}

void CopyEngine::pin_in_table(int target, std::uintptr_t table, std::size_t index,
                              std::size_t pages) {
  const Instant now = clock_.sleep_until(clock_.now());
  PagePinning& pinning =
      node_.page_tables.try_emplace(table, node_.parameters, node_.distances, node_.coherence)
          .first->second;
  in_flight_.resource_uses.push_back({&pinning.lock(), pinning.join(now, pages, here_), now});
  if (Observer* observer = clock_.observer()) {
    observer->loaded(clock_.rank(), fmt::format("page table {} of rank {}", index, target),
                     pinning.alone(pages));
  }
  clock_.spend(Activity::kernel_copy, scaled(pinning.alone(pages), slowdown_));
  wait_for_resources(clock_, in_flight_.resource_uses);
}

void CopyEngine::report_remote_pages(const MemoryRef& ref, std::size_t bytes) {
  if (clock_.observer() == nullptr) return;
  const double from_memory = std::exchange(cost_.remote_memory_bytes, 0);
  const double remote = RangeModel::share_of_other_nodes(ref.range(bytes), here_.numa);
  if (remote == 0) return;
  clock_.observer()->used_remote_pages(clock_.rank(), ref.allocation->label,
                                       remote * static_cast<double>(bytes), from_memory);
}

}  // namespace shmsim::sim
