#include "shmsim/algorithms/queues/catalogue.hpp"

#include <array>

#include "shmsim/algorithms/queues/byte_ring.hpp"
#include "shmsim/algorithms/queues/fastbox.hpp"
#include "shmsim/algorithms/queues/fastforward.hpp"
#include "shmsim/algorithms/queues/lamport.hpp"
#include "shmsim/algorithms/queues/nemesis.hpp"
#include "shmsim/algorithms/queues/pair_ring.hpp"
#include "shmsim/algorithms/queues/slot_ring.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

template <PairLayout (*layout)(const Geometry&)>
std::size_t pair_part_bytes(const Geometry& geometry, int ranks) {
  return layout(geometry).part_bytes(ranks);
}

constexpr std::array designs{
    QueueDesign{
        QueueKind::pair_ring,
        "pair_ring",
        "Ours: one-line slots for each pair; only awaited peers are scanned",
        {.slots = 16, .slot_bytes = 64, .cells = 32, .cell_bytes = 8 * kib, .header_bytes = 24},
        pair_part_bytes<pair_ring_layout>},
    QueueDesign{QueueKind::lamport,
                "lamport",
                "A ring for each pair, with an index for each side",
                {.slots = 16, .slot_bytes = 2 * kib, .header_bytes = 24},
                pair_part_bytes<lamport_layout>},
    QueueDesign{QueueKind::fastforward,
                "fastforward",
                "A ring for each pair, with a flag in each slot that the receiver clears",
                {.slots = 16, .slot_bytes = 2 * kib, .header_bytes = 24},
                pair_part_bytes<fastforward_layout>},
    QueueDesign{QueueKind::fastbox,
                "fastbox",
                "Open MPI's: a box for each busy pair, and a linked queue for the rest",
                {.slot_bytes = 278,
                 .ring_bytes = 4 * kib,
                 .cells = 128,
                 .cell_bytes = 32 * kib,
                 .header_bytes = 22,
                 .cell_header_bytes = 62,
                 .box_threshold = 16,
                 .box_limit = 32,
                 .pipeline_depth = 3},
                FastboxDesign::part_bytes},
    QueueDesign{QueueKind::nemesis,
                "nemesis",
                "MPICH's: a linked queue for each receiver; cells return to their owner",
                {.cells = 64, .cell_bytes = 16 * kib, .cell_header_bytes = 96},
                NemesisDesign::part_bytes},
    QueueDesign{QueueKind::byte_ring,
                "byte_ring",
                "MVAPICH2's: a large ring of packed records for each pair",
                {.ring_bytes = 64 * kib, .cells = 128, .cell_bytes = 8 * kib, .header_bytes = 40},
                pair_part_bytes<byte_ring_layout>},
    QueueDesign{
        QueueKind::slot_ring,
        "slot_ring",
        "UCX's: a ring for each receiver, whose slots are claimed by compare-exchange",
        {.slots = 64, .slot_bytes = 128, .cells = 512, .cell_bytes = 8248, .header_bytes = 36},
        SlotRingDesign::part_bytes},
};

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
  check("header_bytes", &Geometry::header_bytes,
        design.kind == QueueKind::slot_ring ? SlotRingDesign::least_header_bytes : min_header_bytes,
        kib);
  check("cell_header_bytes", &Geometry::cell_header_bytes, min_header_bytes, kib);
  check("slots", &Geometry::slots, 1, max_slots);
  check("cells", &Geometry::cells, 1, max_cells);
  check("box_limit", &Geometry::box_limit, 0, max_cells);
  const std::size_t cell_header =
      design.geometry.cell_header_bytes > 0 ? given.cell_header_bytes : 0;
  check("cell_bytes", &Geometry::cell_bytes, cell_header + max_control_bytes, max_frame_bytes);
  check("slot_bytes", &Geometry::slot_bytes, given.header_bytes + max_control_bytes,
        max_frame_bytes);
  // The ring must hold two of the largest records, with their padding and the box's own header.
  const std::size_t record =
      design.kind == QueueKind::fastbox ? given.slot_bytes : given.header_bytes + max_control_bytes;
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
