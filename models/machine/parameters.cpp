#include "shmsim/models/machine/parameters.hpp"

#include <vector>

namespace shmsim {
namespace {

template <auto... path>
ParameterField quantity(std::string_view name, std::string_view help, double min = 0,
                        double max = 1e6) {
  return field_at<MachineParameters, path...>(
      {.name = name, .help = help, .kind = Parameter::Kind::real, .range = {min, max}});
}

}  // namespace

std::span<const ParameterField> parameter_fields() {
  using P = MachineParameters;
  using D = ByDistance;
  // clang-format off
  static const std::vector<ParameterField> fields{
    quantity<&P::clock_ghz>("clock_ghz", "Clock rate of a core, which converts a library's overheads from cycles to time", 0.01, 100),
    quantity<&P::relative_ipc>("relative_ipc", "Instructions that a core completes in a cycle, with Skylake as 1. It scales a library's overheads", 0.1, 10),
    quantity<&P::smt_speed>("smt_speed", "Speed of a rank that shares its core with another, as a share of its speed alone", 0.1, 1),
    quantity<&P::efficiency_core_speed>("efficiency_core_speed", "Speed of an efficiency core, as a share of that of a performance core", 0.1, 1),
    quantity<&P::hit_ns>("hit_ns", "Time of a load or store that hits in the core's own cache", 0.01),
    quantity<&P::poll_ns>("poll_ns", "Time to poll each further word, when a rank spins on several"),
    quantity<&P::wake_ns>("wake_ns", "Mean time to leave a spin loop after the awaited cache line has arrived"),
    quantity<&P::atomic_ns>("atomic_ns", "Time of an atomic operation or full fence on a line that the core already owns", 0.01),
    quantity<&P::store_buffer_cycles>("store_buffer_cycles", "Cycles of a library's code that a core can run behind a store miss before its store buffer is full, or 0 for any number"),

    quantity<&P::line_ns, &D::core>("line_same_core_ns", "Time to move a cache line between two hardware threads of one core", 1),
    quantity<&P::line_ns, &D::l3>("line_same_l3_ns", "Time to move a cache line between two cores that share an L3", 1),
    quantity<&P::line_ns, &D::numa>("line_same_numa_ns", "Time to move a cache line between two L3s of one NUMA node", 1),
    quantity<&P::line_ns, &D::socket>("line_same_socket_ns", "Time to move a cache line between two NUMA nodes of one socket", 1),
    quantity<&P::line_ns, &D::node>("line_cross_socket_ns", "Time to move a cache line between two sockets", 1),
    quantity<&P::line_service_ns>("line_service_ns", "Interval between the transfers of one line to several readers"),
    quantity<&P::line_issue_ns>("line_issue_ns", "Interval between the overlapping cache misses of one core"),
    quantity<&P::remote_reader_ns>("remote_reader_ns", "Delay that a reader in another socket causes to the other readers of a newly written line"),
    quantity<&P::line_upgrade_share>("line_upgrade_share", "Time to gain ownership of a dirty line just after reading it, as a share of a line transfer", 0, 1),
    quantity<&P::line_handover_ns>("line_handover_ns", "Fixed part of the interval between cores that contend to write one line"),
    quantity<&P::line_queue_share>("line_queue_share", "Distance-dependent part of that interval, as a share of a line transfer", 0, 1),
    quantity<&P::line_ahead_share>("line_ahead_share", "Time to read a prefetched line just after the last miss, as a share of a line transfer", 0, 1),
    quantity<&P::memory_ns, &D::numa>("memory_same_numa_ns", "Latency of the memory of the core's own NUMA node", 1),
    quantity<&P::memory_ns, &D::socket>("memory_same_socket_ns", "Latency of the memory of another NUMA node in the same socket", 1),
    quantity<&P::memory_ns, &D::node>("memory_cross_socket_ns", "Latency of the memory of another socket", 1),

    quantity<&P::copy_l1_ps_per_byte>("copy_l1_ps_per_byte", "Base cost of a copy that fits in L1", 0.01),
    quantity<&P::copy_l2_ps_per_byte>("copy_l2_ps_per_byte", "Base cost of a larger copy, with both buffers in L2", 0.01),
    quantity<&P::combine_ps_per_byte>("combine_ps_per_byte", "Extra cost of a reduction over a copy"),
    quantity<&P::read_l3_ps_per_byte>("read_l3_ps_per_byte", "Extra copy cost if the source is in the core's own L3"),
    quantity<&P::write_l3_ps_per_byte>("write_l3_ps_per_byte", "Extra copy cost if the destination is in the core's own L3"),
    quantity<&P::read_peer_ps_per_byte, &D::l3>("read_peer_same_l3_ps_per_byte", "Extra copy cost if the source is dirty in another core that shares the L3"),
    quantity<&P::read_peer_ps_per_byte, &D::numa>("read_peer_same_numa_ps_per_byte", "Extra copy cost if the source is in another L3 of the same NUMA node"),
    quantity<&P::read_peer_ps_per_byte, &D::socket>("read_peer_same_socket_ps_per_byte", "Extra copy cost if the source is cached in another NUMA node of the same socket"),
    quantity<&P::read_peer_ps_per_byte, &D::node>("read_peer_cross_socket_ps_per_byte", "Extra copy cost if the source is cached in another socket"),
    quantity<&P::read_peer_l1_ps_per_byte>("read_peer_l1_ps_per_byte", "Further copy cost if the source is still dirty in another core's L1"),
    quantity<&P::write_peer_ps_per_byte, &D::l3>("write_peer_same_l3_ps_per_byte", "Extra copy cost if the destination is cached in another core that shares the L3"),
    quantity<&P::write_peer_ps_per_byte, &D::numa>("write_peer_same_numa_ps_per_byte", "Extra copy cost if the destination is in another L3 of the same NUMA node"),
    quantity<&P::write_peer_ps_per_byte, &D::socket>("write_peer_same_socket_ps_per_byte", "Extra copy cost if the destination is cached in another NUMA node of the same socket"),
    quantity<&P::write_peer_ps_per_byte, &D::node>("write_peer_cross_socket_ps_per_byte", "Extra copy cost if the destination is cached in another socket"),
    quantity<&P::read_memory_ps_per_byte, &D::numa>("read_memory_same_numa_ps_per_byte", "Extra copy cost if the source is in local memory"),
    quantity<&P::read_memory_ps_per_byte, &D::socket>("read_memory_same_socket_ps_per_byte", "Extra copy cost if the source is in the memory of another NUMA node of the same socket"),
    quantity<&P::read_memory_ps_per_byte, &D::node>("read_memory_cross_socket_ps_per_byte", "Extra copy cost if the source is in the memory of another socket"),
    quantity<&P::write_memory_ps_per_byte, &D::numa>("write_memory_same_numa_ps_per_byte", "Extra copy cost if the destination is in local memory"),
    quantity<&P::write_memory_ps_per_byte, &D::socket>("write_memory_same_socket_ps_per_byte", "Extra copy cost if the destination is in the memory of another NUMA node of the same socket"),
    quantity<&P::write_memory_ps_per_byte, &D::node>("write_memory_cross_socket_ps_per_byte", "Extra copy cost if the destination is in the memory of another socket"),
    quantity<&P::ramp_latencies>("ramp_latencies", "Miss latencies that a copy pays for its source, and for its destination, until prefetching starts", 0, 10),
    quantity<&P::streaming_ps_per_byte>("streaming_ps_per_byte", "Extra copy cost of streaming (non-temporal) stores, wherever the destination is"),
    quantity<&P::aliased_copy_ps_per_byte>("aliased_copy_ps_per_byte", "Extra cost of a copy whose destination lies less than 32 bytes ahead of its source, modulo 4 KiB"),
    quantity<&P::write_allocate>("write_allocate", "1 if a copy fetches its destination from memory before it overwrites it, as on x86, and 0 if not", 0, 1),

    quantity<&P::l3_gbps>("l3_gbps", "Bandwidth of one L3, which its cores share", 0.01),
    quantity<&P::die_in_gbps>("die_in_gbps", "Bandwidth of the link into an L3, if a socket has several L3s", 0.01),
    quantity<&P::die_out_gbps>("die_out_gbps", "Bandwidth of the link out of an L3, if a socket has several L3s", 0.01),
    quantity<&P::home_gbps>("home_gbps", "Bandwidth of one NUMA node's coherence directory, for data that moves between L3s", 0.01),
    quantity<&P::memory_gbps>("memory_gbps", "Bandwidth of one NUMA node's memory", 0.01),
    quantity<&P::socket_link_gbps>("socket_link_gbps", "Bandwidth of the link from one NUMA node to another socket", 0.01),

    quantity<&P::page_kib>("page_kib", "Size of a page", 4, 1024),
    quantity<&P::huge_page_kib>("huge_page_kib", "Size of the transparent huge pages that back buffers of at least that size, or 0 for none", 0, 1024 * 1024),
    quantity<&P::cma_call_ns>("cma_call_ns", "Fixed cost of a CMA system call (process_vm_readv or process_vm_writev)"),
    quantity<&P::cma_copy_ps_per_byte>("cma_copy_ps_per_byte", "Base cost of a CMA copy, with both buffers in L2", 0.01),
    quantity<&P::cma_miss_ps_per_byte>("cma_miss_ps_per_byte", "Extra cost of a CMA copy for each of its two buffers that is not in L2"),
    quantity<&P::cma_cached_share>("cma_cached_share", "Share of the data that a CMA copy reads from another L3 that the reader's L3 keeps", 0, 1),
    quantity<&P::pin_page_ns>("pin_page_ns", "Time for CMA to pin and release one page of the other process", 0.01),
    quantity<&P::pin_lock_ns>("pin_lock_ns", "Time for which pinning a page holds the lock of its page table, under contention"),
    quantity<&P::page_fault_ns>("page_fault_ns", "Time of the page fault at the first touch of a page of 4 KiB"),
    quantity<&P::xpmem_attach_ns>("xpmem_attach_ns", "Fixed cost of mapping another rank's memory with XPMEM"),
  };
  // clang-format on
  return fields;
}

}  // namespace shmsim
