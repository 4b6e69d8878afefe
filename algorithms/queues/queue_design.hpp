// The description of a queue design: its name, sizes, settings and code. The registry holds these.
#pragma once

#include <any>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/parameter.hpp"

namespace shmsim {

/// The functions that construct a design's queues. The type of each names its transport, so this
/// class need not know the back ends.
class QueueFactories {
 public:
  template <class Factory>
  void add(Factory* factory) {
    factories_.emplace_back(factory);
  }

  template <class Factory>
  Factory& get() const {
    for (const std::any& factory : factories_) {
      if (auto* const* found = std::any_cast<Factory*>(&factory)) return **found;
    }
    throw RunError("the queue design was not built for this back end");
  }

 private:
  std::vector<std::any> factories_;
};

struct QueueDesign {
  std::string_view name;
  std::string_view summary;
  /// The defaults of the sizes that designs have in common. It does not use those that are 0 here.
  Geometry geometry;
  /// The design's own settings. Users give them as `NAME.KEY=VALUE`, and the design reads them as
  /// `messaging[setting]`.
  std::vector<Parameter> settings;
  /// Computes the size of each rank's part of the shared memory.
  std::size_t (*part_bytes)(const Messaging&, int ranks) = nullptr;
  /// The number of short packets between two ranks after which the queue's behaviour repeats. A
  /// simulation warms up for one lap, and times whole laps. If absent, it warms up until it meets
  /// no unused memory, and times a multiple of 16 calls.
  std::size_t (*lap)(const Messaging&) = nullptr;
  /// Throws InputError if the sizes and settings do not go together. May be absent.
  void (*validate)(const Messaging&) = nullptr;
  /// Whether a simulation may join fragments into trains, by using fewer and larger cells.
  bool carries_trains = false;
  /// The least `header_bytes`, if the design keeps more than a flag beside the header.
  std::size_t least_header_bytes = 0;
  QueueFactories factories;
};

/// The designs that ship with shmsim, without their factories.
const std::vector<QueueDesign>& built_in_queues();

/// Selects the design, with its default sizes and settings. It must outlive `messaging`.
void use_queue(Messaging& messaging, const QueueDesign& design);

/// Throws InputError if the queue cannot be built with those sizes and settings.
void check_geometry(const Messaging& messaging);

/// The shared memory of one node's queues, in bytes.
std::size_t queue_footprint(const Messaging& messaging, int ranks);

/// The lap that the design declares, or 0.
int declared_lap(const Messaging& messaging);

/// The number of short packets after which every line between two ranks has probably been used.
int estimated_lap(const Messaging& messaging);

}  // namespace shmsim
