// Chooses the probes for a topology, and the cores that they run on.
#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {
namespace {

using enum LineProbe::Kind;
using enum CopyProbe::Access;
using enum CopyProbe::State;

/// The most ranks in one probe. This many saturate any link.
constexpr std::size_t max_probe_ranks = 32;
constexpr std::size_t usual_chunk = 16 * kib;
constexpr std::size_t long_chunk = 64 * kib;
constexpr std::size_t uncached_bytes = 2 * mib;
constexpr std::size_t max_buffer_bytes = 256 * mib;

class Planner {
 public:
  Planner(const Topology& topology, bool cma)
      : topology_(topology),
        first_(topology.threads.front().location),
        l1_(topology.cores.front().l1_bytes),
        l2_(topology.cores.front().l2_bytes),
        cma_(cma) {}

  std::vector<Probe> plan() && {
    one_core();
    caches();
    memory({first_}, "local memory");
    std::map<Level, Location> partners = partners_of_first(topology_);
    for (const auto& [level, partner] : partners) pair(level, partner);
    if (partners.contains(Level::numa) && partners.contains(Level::node)) {
      add("relay with its home in another socket",
          {first_, partners[Level::numa], partners[Level::node]}, LineProbe{relay});
    }
    partners.erase(Level::core);
    if (!partners.empty()) {
      const Placement nearest{first_, partners.begin()->second};
      overlap(nearest);
      if (cma_) kernel_copies(nearest);
      messages(nearest);
      windows(nearest);
      many_ranks();
      load();
    }
    return std::move(probes_);
  }

 private:
  template <class Task>
  void add(std::string name, Placement placement, Task task) {
    probes_.push_back({std::move(name), std::move(placement), std::move(task)});
  }

  /// The first thread of up to `most` cores that pass the test, spread over their L3s.
  template <class Test>
  Placement cores_where(Test test, std::size_t most = max_probe_ranks) const {
    Placement cores = place(topology_, "l3cache", static_cast<int>(topology_.cores.size()));
    std::erase_if(cores, std::not_fn(test));
    cores.resize(std::min(cores.size(), most));
    return cores;
  }

  void one_core() {
    add("hit", {first_}, LineProbe{hit});
    add("poll", {first_}, LineProbe{poll});
    add("atomic", {first_}, LineProbe{atomic});
    add("first touch", {first_}, CopyProbe{write, unmapped, mib, usual_chunk});
    add("streaming stores", {first_}, CopyProbe{stream, reused, uncached_bytes, long_chunk});
    add("entry to a call on one rank", {first_}, Benchmark{.op = find_op("barrier")});
  }

  void caches() {
    add("copy in L1", {first_}, CopyProbe{read, reused, l1_ / 4, l1_ / 4});
    add("copy in L2", {first_}, CopyProbe{read, reused, l2_ / 8, l2_ / 8});
    add("reduction in L1", {first_}, CopyProbe{combine, reused, l1_ / 4, l1_ / 4});
    add("reduction in L2", {first_}, CopyProbe{combine, reused, l2_ / 8, l2_ / 8});
    const std::size_t l3 = std::min(topology_.l3_bytes.front(), max_buffer_bytes / 2);
    if (l3 == 0) return;
    add("write past L2", {first_}, CopyProbe{write, reused, 4 * l2_, usual_chunk});
    for (const std::size_t bytes : {4 * l2_, l3 / 2, l3, 2 * l3}) {
      add(fmt::format("read of {}", format_size(bytes)), {first_},
          CopyProbe{read, reused, bytes, long_chunk});
    }
  }

  /// Adds probes of the memory that is local to the last of `ranks`.
  void memory(const Placement& ranks, std::string_view which) {
    add(fmt::format("load from {}", which), ranks, LineProbe{load_from_memory});
    add(fmt::format("read of {}", which), ranks,
        CopyProbe{read, evicted, uncached_bytes, long_chunk});
    add(fmt::format("write to {}", which), ranks,
        CopyProbe{write, evicted, uncached_bytes, long_chunk});
  }

  void pair(Level level, const Location& partner) {
    const Placement two{first_, partner};
    const auto name = [&](std::string_view what) {
      return fmt::format("{} {}", what, name_of(level, distance_phrases));
    };
    add(name("relay"), two, LineProbe{relay});
    add(name("bounce"), two, LineProbe{bounce});
    add(name("load from a peer"), two, LineProbe{load_from_peer});
    if (level == Level::core) return;
    add(name("burst of loads"), two, LineProbe{load_burst});
    add(name("burst of stores"), two, LineProbe{store_burst});
    add(name("read from a peer"), two, CopyProbe{read, exchanged, l2_ / 4, usual_chunk});
    add(name("write to a peer"), two, CopyProbe{write, exchanged, l2_ / 4, usual_chunk});
    add(name("ping-pong of 8"), two, Benchmark{.op = find_op("pingpong"), .bytes = 8});
    if (partner.numa != first_.numa) memory(two, name("other memory"));
    if (!cma_) return;
    add(name("CMA of new data"), two, CopyProbe{cma_read, exchanged, l2_ / 4, l2_ / 4});
    add(name("CMA of old data"), two, CopyProbe{cma_read, reused, 2 * l2_, 2 * l2_});
  }

  /// Adds probes of how much of a miss is hidden by prefetching, the store buffer and a streaming
  /// copy.
  void overlap(const Placement& two) {
    add("load of a line and one ahead", two, LineProbe{load_ahead});
    add("store and fence", two, LineProbe{store_fenced});
    add("short read from a peer", two, CopyProbe{read, exchanged, 2 * kib, 2 * kib});
  }

  void kernel_copies(const Placement& two) {
    for (const std::size_t bytes : {std::size_t{8}, page_bytes, 32 * kib, l2_ / 4}) {
      add("CMA of " + format_size(bytes), two, CopyProbe{cma_read, reused, bytes, bytes});
    }
    add("CMA of 8 on two pages", two, CopyProbe{cma_read, reused, 8, 8, 1, page_bytes - 4});
  }

  void messages(const Placement& two) {
    add("post", two, MessageProbe::post);
    add("send", two, MessageProbe::send);
    add("receive", two, MessageProbe::receive);
    add("unexpected receive", two, MessageProbe::receive_unexpected);
    for (const std::size_t bytes : {kib / 4, 2 * kib, 16 * kib, 128 * kib, mib}) {
      add("ping-pong of " + format_size(bytes), two,
          Benchmark{.op = find_op("pingpong"), .bytes = bytes});
    }
    for (const std::size_t bytes : {std::size_t{8}, 16 * kib}) {
      add("stream of " + format_size(bytes), two,
          Benchmark{.op = find_op("bandwidth"), .bytes = bytes});
    }
  }

  void windows(const Placement& two) {
    add("put of 8", two, Benchmark{.op = find_op("put"), .bytes = 8});
    add("accumulate of 64", two, Benchmark{.op = find_op("accumulate"), .bytes = 64});
    for (const std::size_t bytes : {kib / 4, 8 * kib}) {
      add("strided put of " + format_size(bytes), two,
          Benchmark{.op = find_op("strided"), .bytes = bytes});
    }
  }

  void many_ranks() {
    const auto cores = static_cast<int>(std::min(topology_.cores.size(), max_probe_ranks));
    for (int ranks = cores; ranks > 2; ranks /= 4) {
      const Placement placement = place(topology_, "core", ranks);
      const auto name = [&](std::string_view what) { return fmt::format("{} of {}", what, ranks); };
      add(name("chain"), placement, LineProbe{relay, ranks});
      add(name("fan-out"), placement, LineProbe{fan_out});
      add(name("fan-in"), placement, LineProbe{fan_in});
      if (!cma_) continue;
      add(name("CMA in a crowd"), placement,
          CopyProbe{cma_read, reused, l2_ / 4, l2_ / 4, ranks - 1});
    }
    if (cores <= 2) return;
    // A second distance is needed to separate the fixed cost of handing a line over from the cost
    // that grows with distance.
    if (topology_.sockets > 1) {
      const Placement spread = cores_where([](Location /*at*/) { return true; });
      add("fan-out over all L3s", spread, LineProbe{fan_out});
      add("fan-in over all L3s", spread, LineProbe{fan_in});
    }
    add("fan-in of messages", place(topology_, "core", std::min(cores, 8)),
        Benchmark{.op = find_op("message_rate"), .bytes = 8, .method = Method::back_to_back});
  }

  void load() {
    const auto together = [&](std::string name, const Placement& copiers, CopyProbe::Access access,
                              CopyProbe::State state, std::size_t bytes) {
      const auto count = static_cast<int>(copiers.size());
      if (count > 1)
        add(std::move(name), copiers, CopyProbe{access, state, bytes, long_chunk, count});
    };
    const Placement of_l3 = cores_where([&](Location at) { return at.l3 == first_.l3; });
    const Placement of_numa = cores_where([&](Location at) { return at.numa == first_.numa; });
    together("all cores of an L3 read it", of_l3, read, reused, 2 * l2_);
    together("all cores of a NUMA node read its memory", of_numa, read, evicted, uncached_bytes);
    if (of_l3 != of_numa) {
      together("all cores of an L3 read memory", of_l3, read, evicted, uncached_bytes);
      // Plain stores would also load the link into the L3, which may be the slower one.
      together("all cores of an L3 write memory", of_l3, stream, evicted, uncached_bytes);
    }

    Placement readers =
        cores_where([&](Location at) { return at.numa != first_.numa; }, of_numa.size());
    if (const auto pairs = static_cast<int>(readers.size()); pairs > 1) {
      readers.insert(readers.end(), of_numa.begin(), of_numa.begin() + pairs);
      add("others read what a NUMA node has written", readers,
          CopyProbe{read, exchanged, l2_ / 4, usual_chunk, pairs});
    }

    const Placement far = cores_where([&](Location at) { return at.socket == 1; });
    Placement both = cores_where([&](Location at) { return at.socket == 0; }, far.size());
    const auto copiers = static_cast<int>(both.size());
    if (copiers < 2) return;
    both.insert(both.end(), far.begin(), far.begin() + copiers);
    add("one socket reads the other's memory", both,
        CopyProbe{read, evicted, mib, long_chunk, copiers});
  }

  const Topology& topology_;
  Location first_;
  std::size_t l1_;
  std::size_t l2_;
  bool cma_;
  std::vector<Probe> probes_;
};

}  // namespace

std::map<Level, Location> partners_of_first(const Topology& topology) {
  std::map<Level, Location> partners;
  for (std::size_t thread = 1; thread < topology.threads.size(); ++thread) {
    const Location& location = topology.threads[thread].location;
    partners.try_emplace(distance(topology.threads.front().location, location), location);
  }
  return partners;
}

std::vector<Probe> probes_for(const Topology& topology, bool cma) {
  return Planner(topology, cma).plan();
}

}  // namespace shmsim
