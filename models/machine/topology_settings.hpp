// The properties of a topology that users can change without describing it anew: SMT and the sizes
// of the caches.
#pragma once

#include <map>
#include <span>
#include <string_view>

#include "shmsim/base/parameter.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/topology.hpp"

namespace shmsim {

inline constexpr std::size_t min_cache_bytes = 1 * kib;
inline constexpr std::size_t max_cache_bytes = 16 * gib;

/// `get` returns the largest value in the topology, and `set` gives every core or L3 the same.
using TopologyField = FieldOf<Topology>;

/// Values by the names of their fields.
using TopologySettings = std::map<std::string_view, std::size_t>;

std::span<const TopologyField> topology_fields();

/// Like `field.parse_whole`, but `smt` may also be `on` or `off`. Throws InputError.
std::size_t parse_topology_setting(const TopologyField& field, std::string_view text);

}  // namespace shmsim
