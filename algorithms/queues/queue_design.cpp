#include "shmsim/algorithms/queues/queue_design.hpp"

#include <array>

#include "shmsim/algorithms/queues/designs.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr auto designs =
    std::apply([](auto... entry) { return std::array{entry.design...}; }, queue_list);

constexpr std::size_t max_slots = 64 * kib;

}  // namespace

std::span<const QueueDesign> queue_designs() {
  return designs;
}

const QueueDesign& queue_design(std::string_view name) {
  return parse_item("queue", name, designs);
}

void check_geometry(const Messaging& messaging) {
  const QueueDesign& design = queue_design(messaging.queue);
  const Geometry& given = messaging.geometry;
  const auto check = [&](std::string_view name, std::size_t Geometry::* field, std::size_t min,
                         std::size_t max) {
    if (design.geometry.*field == 0 || (given.*field >= min && given.*field <= max)) return;
    throw InputError("{} is {}, but this {} queue needs from {} to {}", name, given.*field,
                     design.name, min, max);
  };
  check("header_bytes", &Geometry::header_bytes, design.least_header_bytes, kib);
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

std::size_t queue_footprint(const Messaging& messaging, int ranks) {
  const std::size_t part = queue_design(messaging.queue).part_bytes(messaging.geometry, ranks);
  return round_up(part, page_bytes) * ranks;
}

}  // namespace shmsim
