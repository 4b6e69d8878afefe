#include "shmsim/algorithms/queues/queue_design.hpp"

#include <algorithm>

#include "shmsim/algorithms/queues/designs.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_slots = 64 * kib;
constexpr std::size_t longest_lap = 64 * kib;

void check_common_sizes(const Messaging& messaging) {
  const QueueDesign& design = *messaging.queue;
  const Geometry& given = messaging.geometry;
  const auto check = [&](std::string_view name, std::size_t Geometry::* field, std::size_t min,
                         std::size_t max) {
    if (design.geometry.*field == 0 || (given.*field >= min && given.*field <= max)) return;
    throw InputError("{} is {}, but this {} queue needs from {} to {}", name, given.*field,
                     design.name, min, max);
  };
  check("header_bytes", &Geometry::header_bytes,
        std::max(design.least_header_bytes, min_header_bytes), kib);
  check("cell_header_bytes", &Geometry::cell_header_bytes, min_header_bytes, kib);
  check("slots", &Geometry::slots, 1, max_slots);
  check("cells", &Geometry::cells, 1, given.receiver_cells ? max_cells / 2 : max_cells);
  check("box_limit", &Geometry::box_limit, 0, max_cells);
  const std::size_t cell_header =
      design.geometry.cell_header_bytes > 0 ? given.cell_header_bytes : 0;
  check("cell_bytes", &Geometry::cell_bytes, cell_header + max_control_bytes, max_frame_bytes);
  check("slot_bytes", &Geometry::slot_bytes, given.header_bytes + max_control_bytes,
        max_frame_bytes);
  // The ring must hold two of the largest records, with their padding and the box's own header.
  const std::size_t record =
      design.geometry.slot_bytes > 0 ? given.slot_bytes : given.header_bytes + max_control_bytes;
  check("ring_bytes", &Geometry::ring_bytes, 2 * record + 4 * line_bytes, 2 * max_frame_bytes);

  if (design.geometry.slots == 0) return;
  if (!std::has_single_bit(given.slots)) {
    throw InputError("slots is {}, but must be a power of two", given.slots);
  }
  if (given.slot_bytes % sizeof(Word) != 0) {
    throw InputError("slot_bytes is {}, but must be a multiple of {}", given.slot_bytes,
                     sizeof(Word));
  }
}

}  // namespace

const std::vector<QueueDesign>& built_in_queues() {
  static const std::vector<QueueDesign> designs = [] {
    std::vector<QueueDesign> all;
    for_each_built_in_queue([&](auto /*type*/, auto describe) { all.push_back(describe()); });
    return all;
  }();
  return designs;
}

std::size_t Messaging::operator[](const Parameter& setting) const {
  const Parameter* declared = find_named(queue->settings, setting.name);
  if (declared == nullptr) {
    throw RunError("the {} queue reads the setting '{}' without declaring it", queue->name,
                   setting.name);
  }
  return queue_settings[declared - queue->settings.data()];
}

void use_queue(Messaging& messaging, const QueueDesign& design) {
  messaging.queue = &design;
  messaging.geometry = design.geometry;
  messaging.queue_settings.clear();
  for (const Parameter& setting : design.settings) {
    messaging.queue_settings.push_back(
        blaming(setting.name, [&] { return setting.parse_whole(setting.preset); }));
  }
}

void check_geometry(const Messaging& messaging) {
  check_common_sizes(messaging);
  if (messaging.queue->validate != nullptr) messaging.queue->validate(messaging);
}

std::size_t queue_footprint(const Messaging& messaging, int ranks) {
  return round_up(messaging.queue->part_bytes(messaging, ranks), page_bytes) * ranks;
}

int declared_lap(const Messaging& messaging) {
  const auto lap = messaging.queue->lap;
  return lap != nullptr ? static_cast<int>(std::min(lap(messaging), longest_lap)) : 0;
}

int estimated_lap(const Messaging& messaging) {
  const int lap = declared_lap(messaging);
  const Geometry& geometry = messaging.geometry;
  return lap > 0 ? lap : static_cast<int>(std::max(geometry.slots, geometry.cells));
}

}  // namespace shmsim
