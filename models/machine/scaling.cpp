#include "shmsim/models/machine/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fnmatch.h>

#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

/// The cores of a typical server's socket. A socket that shows fewer is usually a part of a larger
/// chip, as in a virtual machine, so it is no reason to scale down.
constexpr double typical_cores = 12;
/// The same for an L3 that is one of several in its socket.
constexpr double least_chiplet_cores = 4;
/// The part of a transfer's time that does not depend on the size of the mesh, in hops.
constexpr double fixed_hops = 12;
/// The shares of the data sheet's peak that copies reach.
constexpr double memory_efficiency = 0.78;
constexpr double link_efficiency = 0.65;
/// How much slower the memory of another NUMA node of the socket is than the local one.
constexpr double other_numa_excess = 0.15;

constexpr double typical_memory_mts = 3200;
constexpr double typical_socket_links = 2;
constexpr double channel_gbps_per_mts = 0.008;

/// The averages over a topology that the rules need.
struct SocketShape {
  double cores = typical_cores;
  double l3s = 1;
  double numa_nodes = 1;

  bool has_chiplets() const { return l3s > 1; }
};

/// Counts the threads outside the process's affinity too, since the hardware has them.
SocketShape socket_shape(const Topology& topology) {
  const auto count = [&](Level level) {
    int last = 0;
    for (const auto& thread : topology.launcher_threads) {
      last = std::max(last, thread.location.part(level));
    }
    return last + 1.0;
  };
  const double sockets = count(Level::socket);
  return {count(Level::core) / sockets, count(Level::l3) / sockets, count(Level::numa) / sockets};
}

struct Hardware {
  SocketShape socket;
  DataSheet sheet;
};

std::optional<double> value_named(const MachineParameters& parameters, std::string_view name) {
  const ParameterField* field = find_parameter(name);
  return field != nullptr ? std::optional(field->get(parameters)) : std::nullopt;
}

/// Fills the gaps in the data sheet of a machine with the figures that its parameters imply.
Hardware completed(Hardware known, const MachineParameters& parameters) {
  DataSheet& sheet = known.sheet;
  for (const Parameter& figure : data_sheet_figures()) {
    if (const auto value = value_named(parameters, figure.name)) sheet.emplace(figure.name, *value);
  }
  sheet.insert({{"relative_ipc", 1},
                {"memory_mts", typical_memory_mts},
                {"socket_links", typical_socket_links},
                {"l3s_per_die", 1}});
  const double memory_peak = parameters.memory_gbps * known.socket.numa_nodes / memory_efficiency;
  const double link_peak = parameters.socket_link_gbps * known.socket.numa_nodes / link_efficiency;
  sheet.emplace("memory_channels", memory_peak / (sheet.at("memory_mts") * channel_gbps_per_mts));
  sheet.emplace("socket_link_peak_gbps", link_peak / sheet.at("socket_links"));
  return known;
}

Hardware hardware_of(const Topology& topology, DataSheet sheet) {
  if (topology.page_bytes > 0) {
    sheet.emplace("page_kib", static_cast<double>(topology.page_bytes) / kib);
  }
  return {socket_shape(topology), std::move(sheet)};
}

/// The factors by which each kind of parameter changes from one machine to another.
struct Factors {
  Factors(const Hardware& from, const Hardware& to) {
    const auto ratio = [&](std::string_view figure) {
      return to.sheet.contains(figure) ? to.sheet.at(figure) / from.sheet.at(figure) : 1;
    };
    cycle = 1 / ratio("clock_ghz");
    instruction = cycle / ratio("relative_ipc");

    // An L3 has a slice for each core, and a request crosses about as many as a side of the mesh
    // has. A chiplet's L3 runs at the clock of its cores, whereas a socket's mesh has its own.
    const bool chiplets = from.socket.has_chiplets() && to.socket.has_chiplets();
    const auto slices = [&](const SocketShape& socket) {
      return std::max(socket.cores / socket.l3s, chiplets ? least_chiplet_cores : typical_cores);
    };
    mesh =
        (fixed_hops + std::sqrt(slices(to.socket))) / (fixed_hops + std::sqrt(slices(from.socket)));
    l3_time = chiplets ? mesh * cycle : mesh;
    l3_bandwidth = slices(to.socket) / slices(from.socket) / cycle;

    // The fabric between the dies is clocked to keep up with the memory.
    die_bandwidth = ratio("memory_mts") / ratio("l3s_per_die");

    // The NUMA nodes of a socket divide its channels and links among them.
    const double numa_share = from.socket.numa_nodes / to.socket.numa_nodes;
    memory_bandwidth = numa_share * ratio("memory_channels") * ratio("memory_mts");
    link_bandwidth = numa_share * ratio("socket_links") * ratio("socket_link_peak_gbps");
  }

  double cycle;
  double instruction;
  double mesh;
  double l3_time;
  double l3_bandwidth;
  double die_bandwidth;
  double memory_bandwidth;
  double link_bandwidth;
};

/// The first pattern that matches a parameter's name applies. Other parameters are not scaled.
constexpr auto scaling_rules = std::to_array<std::pair<const char*, double Factors::*>>({
    {"hit_ns", &Factors::cycle},
    {"poll_ns", &Factors::cycle},
    {"wake_ns", &Factors::cycle},
    {"atomic_ns", &Factors::cycle},
    {"line_issue_ns", &Factors::cycle},
    {"line_same_core_ns", &Factors::cycle},
    {"read_peer_l1_ps_per_byte", &Factors::cycle},
    {"*copy*_ps_per_byte", &Factors::instruction},
    {"*_l1_ps_per_byte", &Factors::instruction},
    {"combine_ps_per_byte", &Factors::instruction},
    {"cma_call_ns", &Factors::instruction},
    {"pin_*_ns", &Factors::instruction},
    {"xpmem_attach_ns", &Factors::instruction},
    {"page_fault_ns", &Factors::instruction},
    {"*_l3_ns", &Factors::l3_time},
    {"*_l3_ps_per_byte", &Factors::l3_time},
    {"*_same_*", &Factors::mesh},
    {"*_cross_socket_*", &Factors::mesh},
    {"l3_gbps", &Factors::l3_bandwidth},
    {"die_*_gbps", &Factors::die_bandwidth},
    {"home_gbps", &Factors::memory_bandwidth},
    {"memory_gbps", &Factors::memory_bandwidth},
    {"socket_link_gbps", &Factors::link_bandwidth},
});

double factor_for(const ParameterField& field, const Factors& factors) {
  const std::string name(field.name);
  for (const auto& [pattern, factor] : scaling_rules) {
    if (fnmatch(pattern, name.c_str(), 0) == 0) return factors.*factor;
  }
  return 1;
}

void set_within_range(MachineParameters& parameters, const ParameterField& field, double value) {
  field.set(parameters, std::clamp(value, field.range.min, field.range.max));
}

/// Adapts the costs within a socket to another number of NUMA nodes, keeping their mean.
void divide_socket(MachineParameters& parameters, double from_nodes, double to_nodes) {
  constexpr std::string_view same_numa = "same_numa";
  for (const ParameterField& near : parameter_fields()) {
    const std::size_t at = near.name.find(same_numa);
    if (at == std::string_view::npos) continue;
    const ParameterField& far =
        *find_parameter(std::string(near.name).replace(at, same_numa.size(), "same_socket"));
    const double cost = near.get(parameters);
    if (to_nodes < from_nodes) {
      set_within_range(parameters, near,
                       std::lerp(far.get(parameters), cost, to_nodes / from_nodes));
    } else if (from_nodes <= 1 && to_nodes > 1 && near.name.find("memory") < at) {
      const double local = cost / (1 + other_numa_excess * (1 - 1 / to_nodes));
      set_within_range(parameters, near, local);
      set_within_range(parameters, far, local * (1 + other_numa_excess));
    }
  }
}

MachineParameters scaled(MachineParameters parameters, const Hardware& from, const Hardware& to) {
  const Factors factors(from, to);
  for (const ParameterField& field : parameter_fields()) {
    const auto stated = to.sheet.find(field.name);
    const bool differs = stated != to.sheet.end() && stated->second != from.sheet.at(field.name);
    set_within_range(parameters, field,
                     differs ? stated->second : field.get(parameters) * factor_for(field, factors));
  }
  return parameters;
}

}  // namespace

MachineParameters scaled_parameters(const Machine& relative, const Topology& topology,
                                    const DataSheet& sheet) {
  const Hardware from =
      completed({socket_shape(relative.topology()), relative.data_sheet()}, relative.parameters());
  const Hardware to = hardware_of(topology, sheet);
  MachineParameters parameters = scaled(relative.parameters(), from, to);
  divide_socket(parameters, from.socket.numa_nodes, to.socket.numa_nodes);
  return parameters;
}

MachineParameters typical_parameters(const Topology& topology, const DataSheet& sheet) {
  const Hardware from = completed({}, {});
  Hardware to = hardware_of(topology, sheet);
  // From 12 cores to 96, the memory and the links of a socket have become about four times as fast.
  const double growth = std::pow(std::max(to.socket.cores / typical_cores, 1.0), 2.0 / 3);
  for (const std::string_view figure : {"memory_channels", "socket_link_peak_gbps"}) {
    to.sheet.emplace(figure, from.sheet.at(figure) * growth);
  }
  return scaled({}, from, to);
}

}  // namespace shmsim
