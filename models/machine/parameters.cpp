#include "shmsim/models/machine/parameters.hpp"

#include <vector>

namespace shmsim {
namespace {

template <double Parameters::* field>
ParameterField plain(std::string_view name, std::string_view help, double min = 0,
                     double max = 1e6) {
  return {name, help, [](Parameters& all) -> double& { return all.*field; }, min, max};
}

template <ByDistance Parameters::* field, double ByDistance::* level>
ParameterField graded(std::string_view name, std::string_view help, double min = 0) {
  return {name, help, [](Parameters& all) -> double& { return all.*field.*level; }, min, 1e6};
}

}  // namespace

std::span<const ParameterField> parameter_fields() {
  using P = Parameters;
  using D = ByDistance;
  // clang-format off
  static const std::vector<ParameterField> fields{
    plain<&P::clock_ghz>("clock_ghz", "Speed of a core, which scales a library's overheads", 0.01, 100),
    plain<&P::hit_ns>("hit_ns", "A small access to the core's own cache", 0.01),
    plain<&P::poll_ns>("poll_ns", "A look at one idle word in a scan of several"),
    plain<&P::wake_ns>("wake_ns", "To leave a spin, once the awaited line has arrived"),
    plain<&P::atomic_ns>("atomic_ns", "An atomic or a full fence, once the line is owned", 0.01),
    plain<&P::store_serial_share>("store_serial_share", "Share of a store miss that cannot overlap the one before", 0, 1),
    plain<&P::store_ahead_share>("store_ahead_share", "The same for a store to a line just ahead of the last", 0, 1),
    plain<&P::store_drain_share>("store_drain_share", "Share of the wait for posted stores that an atomic cannot overlap", 0, 1),

    graded<&P::line_ns, &D::core>("line_core_ns", "Line transfer between threads of one core", 1),
    graded<&P::line_ns, &D::l3>("line_l3_ns", "Line transfer between cores of one L3", 1),
    graded<&P::line_ns, &D::numa>("line_numa_ns", "Line transfer between L3s of one NUMA node", 1),
    graded<&P::line_ns, &D::socket>("line_socket_ns", "Line transfer between NUMA nodes of one socket", 1),
    graded<&P::line_ns, &D::node>("line_node_ns", "Line transfer between sockets", 1),
    plain<&P::line_service_ns>("line_service_ns", "Interval between two readers of one line"),
    plain<&P::line_issue_ns>("line_issue_ns", "Interval between two misses of one core that overlap"),
    plain<&P::line_upgrade_share>("line_upgrade_share", "Share of a transfer that it takes to own a line just read from its writer", 0, 1),
    plain<&P::line_handover_ns>("line_handover_ns", "Interval between two writers that queue for one line, at any distance"),
    plain<&P::line_queue_share>("line_queue_share", "Share of a transfer that adds to that interval", 0, 1),
    plain<&P::line_pair_share>("line_pair_share", "Share of a transfer left for the second line of an aligned pair", 0, 1),
    plain<&P::line_ahead_share>("line_ahead_share", "Share of a transfer left for a line just ahead of the last one read", 0, 1),
    graded<&P::memory_ns, &D::numa>("memory_numa_ns", "Latency of local memory", 1),
    graded<&P::memory_ns, &D::socket>("memory_socket_ns", "Latency of another NUMA node of the socket", 1),
    graded<&P::memory_ns, &D::node>("memory_node_ns", "Latency of another socket's memory", 1),

    plain<&P::copy_l1_ps_per_byte>("copy_l1_ps_per_byte", "Copy within L1", 0.01),
    plain<&P::copy_l2_ps_per_byte>("copy_l2_ps_per_byte", "Copy within L2", 0.01),
    plain<&P::combine_ps_per_byte>("combine_ps_per_byte", "What a reduction adds to a copy"),
    plain<&P::read_l3_ps_per_byte>("read_l3_ps_per_byte", "Added when the source is in the own L3"),
    plain<&P::write_l3_ps_per_byte>("write_l3_ps_per_byte", "Added when the destination is in the own L3"),
    graded<&P::read_peer_ps_per_byte, &D::l3>("read_peer_l3_ps_per_byte", "Added when the source is dirty in another core of the L3"),
    graded<&P::read_peer_ps_per_byte, &D::numa>("read_peer_numa_ps_per_byte", "Added when the source is in another L3 of the NUMA node"),
    graded<&P::read_peer_ps_per_byte, &D::socket>("read_peer_socket_ps_per_byte", "Added when the source is cached in another NUMA node"),
    graded<&P::read_peer_ps_per_byte, &D::node>("read_peer_node_ps_per_byte", "Added when the source is cached in another socket"),
    graded<&P::write_peer_ps_per_byte, &D::l3>("write_peer_l3_ps_per_byte", "Added when another core of the L3 holds the destination"),
    graded<&P::write_peer_ps_per_byte, &D::numa>("write_peer_numa_ps_per_byte", "Added when another L3 of the NUMA node holds the destination"),
    graded<&P::write_peer_ps_per_byte, &D::socket>("write_peer_socket_ps_per_byte", "Added when another NUMA node caches the destination"),
    graded<&P::write_peer_ps_per_byte, &D::node>("write_peer_node_ps_per_byte", "Added when another socket caches the destination"),
    graded<&P::read_memory_ps_per_byte, &D::numa>("read_memory_numa_ps_per_byte", "Added when the source is in local memory"),
    graded<&P::read_memory_ps_per_byte, &D::socket>("read_memory_socket_ps_per_byte", "Added when the source is in another NUMA node's memory"),
    graded<&P::read_memory_ps_per_byte, &D::node>("read_memory_node_ps_per_byte", "Added when the source is in another socket's memory"),
    graded<&P::write_memory_ps_per_byte, &D::numa>("write_memory_numa_ps_per_byte", "Added when the destination is in local memory"),
    graded<&P::write_memory_ps_per_byte, &D::socket>("write_memory_socket_ps_per_byte", "Added when the destination is in another NUMA node's memory"),
    graded<&P::write_memory_ps_per_byte, &D::node>("write_memory_node_ps_per_byte", "Added when the destination is in another socket's memory"),
    plain<&P::ramp_latencies>("ramp_latencies", "Latencies that each side of a copy loses before it streams", 0, 10),
    plain<&P::streaming_ps_per_byte>("streaming_ps_per_byte", "Added by streaming stores, wherever the destination is"),
    plain<&P::l3_usable_share>("l3_usable_share", "Share of an L3's nominal size that holds data", 0.01, 4),
    plain<&P::l3_remote_share>("l3_remote_share", "Share that an L3 keeps of what it has read from another L3", 0, 1),

    plain<&P::l3_gbps>("l3_gbps", "Bandwidth of one L3, shared by its cores", 0.01),
    plain<&P::die_in_gbps>("die_in_gbps", "Into an L3, where a socket has several", 0.01),
    plain<&P::die_out_gbps>("die_out_gbps", "Out of an L3, where a socket has several", 0.01),
    plain<&P::home_gbps>("home_gbps", "What one NUMA node's directory can pass between L3s", 0.01),
    plain<&P::memory_gbps>("memory_gbps", "Bandwidth of one NUMA node's memory", 0.01),
    plain<&P::socket_link_gbps>("socket_link_gbps", "From one NUMA node to another socket", 0.01),

    plain<&P::cma_call_ns>("cma_call_ns", "Fixed cost of process_vm_readv or process_vm_writev"),
    plain<&P::cma_copy_ps_per_byte>("cma_copy_ps_per_byte", "The kernel's copy within L2", 0.01),
    plain<&P::cma_miss_ps_per_byte>("cma_miss_ps_per_byte", "Added for each side of the kernel's copy that is not in L2"),
    plain<&P::cma_miss_factor>("cma_miss_factor", "What other cores and memory add to the kernel's copy, relative to a user's", 0.05, 4),
    plain<&P::pin_page_ns>("pin_page_ns", "To pin and release one page of the target", 0.01),
    plain<&P::pin_lock_ns>("pin_lock_ns", "How long each pin holds the target's page-table lock when it is contended"),
    plain<&P::page_fault_ns>("page_fault_ns", "First touch of a page"),
    plain<&P::xpmem_attach_ns>("xpmem_attach_ns", "Fixed cost of mapping another rank's memory"),
  };
  // clang-format on
  return fields;
}

}  // namespace shmsim
