// A machine of round numbers, on which the expected times of the model tests are worked out.
#pragma once

#include <functional>
#include <vector>

#include "shmsim/algorithms/transport/access.hpp"
#include "shmsim/sim/simulation.hpp"
#include "support/catch.hpp"

namespace shmsim::test {

/// 2 sockets x 2 NUMA nodes x 2 L3s x 4 cores. From core 0, core 1 shares the L3, core 4 the NUMA
/// node, core 8 the socket, and core 16 only the node.
struct PaperMachine {
  PaperMachine() {
    for (int core = 0; core < 32; ++core) {
      topology.threads.push_back(
          {{core, core, core / 4, core / 8, core / 16}, static_cast<unsigned>(core)});
      topology.cores.push_back({32 * kib, 1 * mib});
    }
    topology.l3_bytes.assign(8, 16 * mib);
    topology.numa_nodes = 4;
    topology.sockets = 2;
  }

  /// Returns the nanoseconds that each rank returns.
  std::vector<double> run(const std::vector<int>& cores,
                          const std::function<Duration(sim::Transport&)>& body,
                          const sim::Options& options = {}) const {
    Placement placement;
    for (const int core : cores) placement.push_back(topology.threads[core].location);
    std::vector<double> times(cores.size());
    sim::run(
        topology, parameters, placement,
        [&](sim::Transport& transport) {
          times[transport.rank()] = in_nanoseconds(body(transport));
        },
        options);
    return times;
  }

  Topology topology;
  MachineParameters parameters{
      .clock_ghz = 2,
      .hit_ns = 1,
      .poll_ns = 2,
      .wake_ns = 0,
      .atomic_ns = 5,
      .store_buffer_cycles = 0,
      .line_ns = {.core = 10, .l3 = 40, .numa = 100, .socket = 150, .node = 300},
      .line_service_ns = 8,
      .line_issue_ns = 8,
      .line_upgrade_share = 0.5,
      .line_handover_ns = 0,
      .line_queue_share = 1,
      .line_ahead_share = 1,
      .memory_ns = {.numa = 90, .socket = 120, .node = 200},
      .copy_l1_ps_per_byte = 10,
      .copy_l2_ps_per_byte = 20,
      .combine_ps_per_byte = 15,
      .read_l3_ps_per_byte = 10,
      .write_l3_ps_per_byte = 10,
      .read_peer_ps_per_byte = {.l3 = 30, .numa = 50, .socket = 60, .node = 100},
      .write_peer_ps_per_byte = {.l3 = 35, .numa = 120, .socket = 140, .node = 250},
      .read_memory_ps_per_byte = {.numa = 40, .socket = 50, .node = 80},
      .write_memory_ps_per_byte = {.numa = 40, .socket = 50, .node = 80},
      .ramp_latencies = 0,
      .streaming_ps_per_byte = 30,
      .l3_gbps = 1000,
      .die_in_gbps = 1000,
      .die_out_gbps = 1000,
      .home_gbps = 1000,
      .memory_gbps = 1000,
      .socket_link_gbps = 1000,
      .cma_call_ns = 1000,
      .cma_copy_ps_per_byte = 25,
      .cma_miss_ps_per_byte = 0,
      .pin_page_ns = 100,
      .pin_lock_ns = 110,
      .page_fault_ns = 500,
      .xpmem_attach_ns = 2000,
  };
};

template <class Work>
Duration timed(sim::Transport& transport, Work work) {
  const Instant start = transport.now();
  work();
  return transport.now() - start;
}

/// Lets phases of a test follow each other without any communication.
inline void idle_until_ms(sim::Transport& transport, int milliseconds) {
  transport.compute(Instant(std::chrono::milliseconds(milliseconds)) - transport.now());
}

inline SharedBlock<sim::Transport> share(sim::Transport& transport, std::size_t bytes,
                                         Home home = Home::with(0)) {
  return {transport, Group::whole_job(transport.size()), bytes, home, "the test's block"};
}

/// Equal but for rounding to picoseconds.
inline Approx ns(double nanoseconds) {
  return Approx(nanoseconds).margin(0.01).epsilon(0);
}

}  // namespace shmsim::test
