#include "shmsim/models/machine/former_parameters.hpp"

#include <algorithm>
#include <array>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// To retire a parameter, add {"NAME", "", "REASON"}.
constexpr auto former_parameter_table = std::to_array<FormerParameter>({
    {"line_core_ns", "line_same_core_ns"},
    {"line_l3_ns", "line_same_l3_ns"},
    {"line_numa_ns", "line_same_numa_ns"},
    {"line_socket_ns", "line_same_socket_ns"},
    {"line_node_ns", "line_cross_socket_ns"},
    {"memory_numa_ns", "memory_same_numa_ns"},
    {"memory_socket_ns", "memory_same_socket_ns"},
    {"memory_node_ns", "memory_cross_socket_ns"},
    {"read_peer_l3_ps_per_byte", "read_peer_same_l3_ps_per_byte"},
    {"read_peer_numa_ps_per_byte", "read_peer_same_numa_ps_per_byte"},
    {"read_peer_socket_ps_per_byte", "read_peer_same_socket_ps_per_byte"},
    {"read_peer_node_ps_per_byte", "read_peer_cross_socket_ps_per_byte"},
    {"write_peer_l3_ps_per_byte", "write_peer_same_l3_ps_per_byte"},
    {"write_peer_numa_ps_per_byte", "write_peer_same_numa_ps_per_byte"},
    {"write_peer_socket_ps_per_byte", "write_peer_same_socket_ps_per_byte"},
    {"write_peer_node_ps_per_byte", "write_peer_cross_socket_ps_per_byte"},
    {"read_memory_numa_ps_per_byte", "read_memory_same_numa_ps_per_byte"},
    {"read_memory_socket_ps_per_byte", "read_memory_same_socket_ps_per_byte"},
    {"read_memory_node_ps_per_byte", "read_memory_cross_socket_ps_per_byte"},
    {"write_memory_numa_ps_per_byte", "write_memory_same_numa_ps_per_byte"},
    {"write_memory_socket_ps_per_byte", "write_memory_same_socket_ps_per_byte"},
    {"write_memory_node_ps_per_byte", "write_memory_cross_socket_ps_per_byte"},
    {"store_serial_share", "",
     "store misses now overlap fully, and store_buffer_cycles limits them"},
    {"store_ahead_share", "",
     "store misses now overlap fully, and store_buffer_cycles limits them"},
    {"store_drain_share", "", "an atomic now waits for all earlier stores"},
    {"line_pair_share", "", "no measurement shows a gain from the other line of a pair"},
    {"cma_miss_factor", "",
     "CMA now pays the same as other copies for data in other cores or memory"},
    {"l3_usable_share", "", "an L3 now holds its own size and that of the L2s in use"},
    {"l3_remote_share", "cma_cached_share"},
});

const FormerParameter* find_former(std::string_view name) {
  const auto table = former_parameters();
  const auto found = std::ranges::find(table, lower_case(name), &FormerParameter::name);
  return found != table.end() ? &*found : nullptr;
}

}  // namespace

std::span<const FormerParameter> former_parameters() {
  return former_parameter_table;
}

std::string_view present_name(std::string_view name) {
  const FormerParameter* former = find_former(name);
  return former == nullptr || former->successor.empty() ? name : former->successor;
}

bool is_retired(std::string_view name) {
  const FormerParameter* former = find_former(name);
  return former != nullptr && former->successor.empty();
}

std::string retirement_note(std::string_view name, std::string_view value) {
  return fmt::format("{} = {} is not used: {}", name, value, find_former(name)->reason);
}

void refuse_former_parameter(std::string_view name) {
  const FormerParameter* former = find_former(name);
  if (former == nullptr) return;
  if (former->successor.empty()) {
    throw InputError("{} is no longer a parameter: {}", name, former->reason);
  }
  throw InputError("{} is now called {}", name, former->successor);
}

}  // namespace shmsim
