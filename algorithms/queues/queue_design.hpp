// The queue designs by name, with their default sizes and memory footprints.
#pragma once

#include <span>
#include <string_view>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/queues/packet.hpp"

namespace shmsim {

struct QueueDesign {
  std::string_view name;
  std::string_view summary;
  /// The default sizes. The design does not use those that are 0 here.
  Geometry geometry;
  /// Computes the size of each rank's part of the shared memory.
  std::size_t (*part_bytes)(const Geometry&, int ranks);
  std::size_t least_header_bytes = min_header_bytes;
};

std::span<const QueueDesign> queue_designs();

/// Throws InputError with the valid names.
const QueueDesign& queue_design(std::string_view name);

/// Throws InputError if the queue cannot be built with that geometry.
void check_geometry(const Messaging& messaging);

/// The shared memory of one node's queues, in bytes.
std::size_t queue_footprint(const Messaging& messaging, int ranks);

}  // namespace shmsim
