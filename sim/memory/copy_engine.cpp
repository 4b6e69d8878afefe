#include "shmsim/sim/memory/copy_engine.hpp"

#include <fmt/core.h>

namespace shmsim::sim {
namespace {

/// Up to this size, an access to shared memory is simulated line by line.
constexpr std::size_t small_bytes = 4 * line_bytes;
/// The bytes that a core can have in flight at once. A copy up to this size is bound by latency,
/// and puts no load on the links.
constexpr std::size_t unloading_bytes = 16 * line_bytes;
/// A copy of this length pays half of `ramp_latencies`.
constexpr std::size_t ramp_bytes = 4 * line_bytes;

/// The whole lines inside a large access. The range model handles these.
struct Interior {
  std::size_t begin;
  std::size_t end;

  Interior(const Place& place, std::size_t bytes)
      : begin(round_up(place.offset, line_bytes)),
        end((place.offset + bytes) / line_bytes * line_bytes) {}
};

}  // namespace

CopyEngine::CopyEngine(Node& node, Timeline& timeline, LinePort& lines)
    : node_(node),
      timeline_(timeline),
      lines_(lines),
      here_(node.placement[timeline.rank()]),
      l1_bytes_(static_cast<double>(node.topology.cores[here_.core].l1_bytes)),
      has_core_alone_(node.ranks_on_core[here_.core] == 1) {}

Duration CopyEngine::time_in_cache(const Pass& pass, bool hot) const {
  const Parameters& machine = node_.parameters;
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
  return lines_.hit() + picoseconds(bytes * ps_per_byte);
}

// The kernel copies with one string instruction, whose misses cost differently from a user copy's.
Duration CopyEngine::time_of_misses(const Pass& pass) const {
  if (pass.activity != Activity::kernel_copy) return picoseconds(bill_.l3_ps + bill_.stream_ps);
  const Parameters& machine = node_.parameters;
  return picoseconds(bill_.missed_bytes * machine.cma_miss_ps_per_byte +
                     bill_.stream_ps * machine.cma_miss_factor);
}

// Prefetchers need a few misses to detect a stream. Until then, fewer lines are in flight.
Duration CopyEngine::ramp_time(Duration latencies, std::size_t bytes) const {
  const double climbed = static_cast<double>(bytes) / static_cast<double>(bytes + ramp_bytes);
  return scaled(latencies, node_.parameters.ramp_latencies * climbed);
}

LineTransfer CopyEngine::read(const Place& place, std::size_t bytes) {
  LineTransfer last{};
  const auto request = [&](std::size_t begin, std::size_t end) {
    if (begin == end) return;
    const LineTransfer transfer = lines_.request_lines(place, begin, end);
    if (transfer.done > last.done) last = transfer;
  };
  if (!place.is_shared()) {
    node_.residency.read(place.range(bytes).in_whole_lines(), here_, bill_);
  } else if (bytes <= small_bytes) {
    request(place.offset, place.offset + bytes);
  } else {
    const auto [begin, end] = Interior(place, bytes);
    request(place.offset, begin);
    request(end, place.offset + bytes);
    place.allocation->directory->yield(begin, end, [&](auto line) { request(line, line + 1); });
    node_.residency.read({place.allocation->region, begin, end}, here_, bill_);
  }
  return last;
}

void CopyEngine::write(const Place& place, std::size_t bytes, Stores stores) {
  const auto post = [&](std::size_t begin, std::size_t end) {
    if (begin < end) lines_.post_lines(place, begin, end);
  };
  const auto write_range = [&](const Range& range) {
    if (stores == Stores::streaming) return node_.residency.stream(range, here_, bill_);
    node_.residency.write(range, here_, bill_);
  };
  if (!place.is_shared()) {
    write_range(place.range(bytes).in_whole_lines());
  } else if (bytes <= small_bytes) {
    post(place.offset, place.offset + bytes);
  } else {
    const auto [begin, end] = Interior(place, bytes);
    post(place.offset, begin);
    post(end, place.offset + bytes);
    place.allocation->directory->yield(begin, end, [&](auto line) { post(line, line + 1); });
    write_range({place.allocation->region, begin, end});
    lines_.count_new_lines(bill_.new_bytes / line_bytes);
  }
}

void CopyEngine::start(const Pass& pass) {
  // Only operands that are not hot go through the cost models, which requires the rank's turn.
  boost::container::static_vector<const Place*, 2> sources;
  for (const Place& source : pass.sources) {
    if (!is_hot(source, pass.bytes, /*writing=*/false)) sources.push_back(&source);
  }
  const Place& destination = pass.destination;
  const bool writes =
      destination.allocation != nullptr &&
      (pass.stores == Stores::streaming || !is_hot(destination, pass.bytes, /*writing=*/true));
  const bool small = pass.bytes <= small_bytes;
  activity_ = small && pass.activity == Activity::copy ? Activity::software : pass.activity;
  unseen_ = sources.empty() && !writes;
  if (unseen_) {
    ends_alone_ = timeline_.now() + time_in_cache(pass, /*hot=*/true);
    return;
  }

  if (small) {
    timeline_.take_turn();
  } else {
    timeline_.sleep_until(timeline_.now());
  }

  const Instant began = timeline_.now();
  bill_.clear();
  LineTransfer lines{began, began};
  for (const Place* source : sources) {
    const LineTransfer transfer = read(*source, pass.bytes);
    if (transfer.done > lines.done) lines = transfer;
    report_remote_pages(*source, pass.bytes);
  }
  if (writes) {
    write(destination, pass.bytes, pass.stores);
    report_remote_pages(destination, pass.bytes);
  }

  // A side that continues where the last pass ended is already streaming, and pays no latency.
  const bool reads_on = !sources.empty() && reading_.goes_on(sources.back()->address(), pass.bytes);
  const bool writes_on = writes && writing_.goes_on(destination.address(), pass.bytes);
  const Duration read_latency = reads_on ? Duration{} : bill_.read_latency;
  const Duration write_latency = writes_on ? Duration{} : bill_.write_latency;
  lines_.await(lines);
  timeline_.spend_until(Activity::line, began + read_latency);
  if (bill_.page_faults > 0) lines_.pay_faults(bill_.page_faults);
  ends_alone_ = timeline_.now() + time_in_cache(pass, small) + time_of_misses(pass) +
                ramp_time(read_latency + write_latency, pass.bytes);
  if (pass.bytes > unloading_bytes) claim_links(began);
}

void CopyEngine::complete() {
  if (unseen_) return timeline_.work_alone(activity_, ends_alone_ - timeline_.now());
  timeline_.spend_until(activity_, ends_alone_);
  wait_for_claims();
  if (bill_.write_latency > Duration{}) lines_.post_range(bill_.write_latency);
}

void CopyEngine::claim_links(Instant now) {
  const auto busy = [&](const Bill::Load& load) {
    return picoseconds(load.bytes * node_.interconnect.link(load.link).ps_per_byte);
  };
  for (const Bill::Load& load : bill_.loads) ends_alone_ = std::max(ends_alone_, now + busy(load));
  const Duration alone = ends_alone_ - now;
  for (const Bill::Load& load : bill_.loads) {
    Interconnect::Link& link = node_.interconnect.link(load.link);
    const double share = in_nanoseconds(busy(load)) / in_nanoseconds(alone);
    claims_.push_back({&link.sharing, link.sharing.join(now, alone, share, here_.thread), now});
    if (Observer* observer = timeline_.observer()) {
      observer->loaded(timeline_.rank(), link.name, busy(load));
    }
  }
}

// Waits until the shared resources have served this pass. Work that joins later can delay the end,
// so the rank checks again each time it wakes. The added delay shrinks quickly with each round.
void CopyEngine::wait_for_claims() {
  if (claims_.empty()) return;
  const Instant ended_alone = timeline_.now();
  while (true) {
    const Instant now = timeline_.sleep_until(timeline_.now());
    Instant end = now;
    for (const auto& [resource, ticket, since] : claims_) {
      if (resource->was_overloaded(since)) end = std::max(end, resource->earliest_end(now, ticket));
    }
    timeline_.spend_until(Activity::queueing, end);
    if ((end - now) * 16 <= end - ended_alone) break;
  }
  claims_.clear();
}

void CopyEngine::pin_pages(int target, const Place& place, std::size_t bytes) {
  timeline_.spend(Activity::kernel_copy, nanoseconds(node_.parameters.cma_call_ns));
  const Instant now = timeline_.sleep_until(timeline_.now());
  const std::size_t pages = divide_up(place.offset % page_bytes + bytes, page_bytes);
  PagePinning& pinning = node_.pinning[target];
  claims_.push_back({&pinning.lock(), pinning.join(now, pages, here_), now});
  if (Observer* observer = timeline_.observer()) {
    observer->loaded(timeline_.rank(), fmt::format("page tables of rank {}", target),
                     pinning.alone(pages));
  }
  timeline_.spend(Activity::kernel_copy, pinning.alone(pages));
  wait_for_claims();
}

void CopyEngine::report_remote_pages(const Place& place, std::size_t bytes) {
  if (timeline_.observer() == nullptr) return;
  const double from_memory = std::exchange(bill_.remote_memory_bytes, 0);
  const double remote = Residency::share_of_other_nodes(place.range(bytes), here_.numa);
  if (remote == 0) return;
  timeline_.observer()->used_remote_pages(timeline_.rank(), place.allocation->label,
                                          remote * static_cast<double>(bytes), from_memory);
}

}  // namespace shmsim::sim
