// The physical parameters of a machine. docs/machines.md lists them.
#pragma once

#include <array>
#include <span>

#include "shmsim/base/location.hpp"
#include "shmsim/base/parameter.hpp"

namespace shmsim {

/// A quantity that depends on how far apart two things are.
struct ByDistance {
  double core = 0;
  double l3 = 0;
  double numa = 0;
  double socket = 0;
  double node = 0;

  double operator[](Level level) const {
    return std::array{core, l3, numa, socket, node}[static_cast<std::size_t>(level)];
  }
};

/// The initial values describe a typical server. They apply wherever a machine gives no value.
struct MachineParameters {
  // A core.
  double clock_ghz = 3.0;
  double relative_ipc = 1.0;
  double smt_speed = 0.6;
  double efficiency_core_speed = 0.6;
  double hit_ns = 1.0;
  double poll_ns = 1.0;
  double wake_ns = 15;
  double atomic_ns = 6.0;
  double store_buffer_cycles = 60;

  // Transfers of single cache lines.
  ByDistance line_ns{.core = 8, .l3 = 45, .numa = 110, .socket = 130, .node = 200};
  double line_service_ns = 8;
  double line_issue_ns = 4;
  double remote_reader_ns = 0;
  double line_upgrade_share = 0.4;
  double line_handover_ns = 10;
  double line_queue_share = 0.7;
  double line_ahead_share = 0.6;
  ByDistance memory_ns{.numa = 95, .socket = 115, .node = 180};

  // One core's copy: a base cost, and what each side adds when it is not in the core's L2.
  double copy_l1_ps_per_byte = 10;
  double copy_l2_ps_per_byte = 18;
  double combine_ps_per_byte = 15;
  double read_l3_ps_per_byte = 8;
  double write_l3_ps_per_byte = 8;
  ByDistance read_peer_ps_per_byte{.l3 = 45, .numa = 55, .socket = 65, .node = 110};
  double read_peer_l1_ps_per_byte = 0;
  ByDistance write_peer_ps_per_byte{.l3 = 35, .numa = 120, .socket = 140, .node = 250};
  ByDistance read_memory_ps_per_byte{.numa = 30, .socket = 36, .node = 55};
  ByDistance write_memory_ps_per_byte{.numa = 25, .socket = 30, .node = 45};
  double ramp_latencies = 0.5;
  double streaming_ps_per_byte = 35;
  double aliased_copy_ps_per_byte = 0;
  double write_allocate = 1;

  // The bandwidths that concurrent copies share.
  double l3_gbps = 250;
  double die_in_gbps = 40;
  double die_out_gbps = 20;
  double home_gbps = 100;
  double memory_gbps = 80;
  double socket_link_gbps = 40;

  // The kernel.
  double page_kib = 4;
  double huge_page_kib = 0;
  double cma_call_ns = 1200;
  double cma_copy_ps_per_byte = 22;
  double cma_miss_ps_per_byte = 10;
  double cma_cached_share = 1.0;
  double pin_page_ns = 100;
  double pin_lock_ns = 80;
  double page_fault_ns = 1000;
  double xpmem_attach_ns = 2000;
};

/// Describes one field of `MachineParameters` for files, `--set` and listings. Its name ends in its
/// unit.
using ParameterField = FieldOf<MachineParameters>;

std::span<const ParameterField> parameter_fields();

}  // namespace shmsim
