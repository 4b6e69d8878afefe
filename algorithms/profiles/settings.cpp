#include "shmsim/algorithms/profiles/settings.hpp"

#include <variant>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

struct Size {
  std::size_t* value;
  std::size_t min = 0;
  std::size_t max = gib;
};

struct Field {
  std::string_view key;
  std::variant<std::string*, bool*, Size, Cycles*> place;
  std::string_view help;
};

constexpr std::size_t unlimited = 1024 * gib;
constexpr double max_cycles = 1e6;

std::vector<Field> fields_of(Tuning& tuning) {
  Messaging& messaging = tuning.messaging;
  Geometry& geometry = messaging.geometry;
  Overheads& overheads = messaging.overheads;
  // clang-format off
  return {
    {"queue", &messaging.queue, "The queue design; another one starts from its own geometry"},
    {"slots", Size{&geometry.slots, 1, 64 * kib}, "Slots in a ring"},
    {"slot_bytes", Size{&geometry.slot_bytes, 8, mib}, "Size of a slot, headers included"},
    {"ring_bytes", Size{&geometry.ring_bytes, 64, 64 * mib}, "Size of a ring of records of any length"},
    {"cells", Size{&geometry.cells, 1, 4 * kib}, "Buffers of each rank for what a slot does not hold"},
    {"cell_bytes", Size{&geometry.cell_bytes, 64, 16 * mib}, "Size of a cell"},
    {"header_bytes", Size{&geometry.header_bytes, 0, 4 * kib}, "Bytes before the payload in a slot or record"},

    {"eager_limit", Size{&messaging.eager_limit, 0, unlimited}, "The largest message sent without a handshake"},
    {"blocking_eager_limit", Size{&messaging.blocking_eager_limit, 0, unlimited}, "The same for a blocking send; it follows eager_limit unless set"},
    {"cma", &messaging.cma, "Move large messages by cross-memory attach"},
    {"xpmem", &messaging.xpmem, "Move large messages through an XPMEM mapping"},
    {"streaming_stores", &messaging.streaming_stores, "Copy large messages past the caches"},
    {"mmap_threshold", Size{&messaging.mmap_threshold, 0, unlimited}, "Temporary buffers from this size fault in again on each call"},

    {"collective_cycles", &overheads.collective, "To enter a collective and choose its algorithm"},
    {"send_cycles", &overheads.send, "To start a send"},
    {"post_cycles", &overheads.post, "To post a receive"},
    {"receive_cycles", &overheads.receive, "To match an arrival and complete its receive"},
    {"packet_cycles", &overheads.packet, "On each side, for each further fragment or control packet"},
    {"unexpected_cycles", &overheads.unexpected, "To keep a message whose receive is not posted yet"},

    {"calls_until_established", Size{&tuning.calls_until_established, 0, 1000}, "Collective calls on a communicator before it may use shared memory"},
  };
  // clang-format on
}

void read(std::string_view text, std::string* name) {
  *name = lower_case(trim(text));
}

void read(std::string_view text, bool* on) {
  *on = parse_switch(text);
}

void read(std::string_view text, Size size) {
  *size.value = parse_size(text);
  if (*size.value < size.min || *size.value > size.max) {
    throw InputError("{} is not from {} to {}", text, format_size(size.min), format_size(size.max));
  }
}

void read(std::string_view text, Cycles* cycles) {
  cycles->count = parse_number(text);
  if (cycles->count < 0 || cycles->count > max_cycles) {
    throw InputError("{} is not from 0 to {}", text, max_cycles);
  }
}

std::string text_of(const std::string* name) {
  return *name;
}

std::string text_of(const bool* on) {
  return *on ? "on" : "off";
}

std::string text_of(Size size) {
  return format_size(*size.value);
}

std::string text_of(const Cycles* cycles) {
  return fmt::format("{}", cycles->count);
}

}  // namespace

std::vector<std::string_view> tuning_keys() {
  Tuning any;
  std::vector<std::string_view> keys;
  for (const Field& field : fields_of(any)) keys.push_back(field.key);
  return keys;
}

void apply(const Setting& setting, Tuning& tuning) {
  Messaging& messaging = tuning.messaging;
  for (const Field& field : fields_of(tuning)) {
    if (field.key != setting.key) continue;
    std::visit([&](auto place) { read(setting.value, place); }, field.place);
    if (field.key == "eager_limit") messaging.blocking_eager_limit = messaging.eager_limit;
    return;
  }
  refuse_unknown("setting", setting.key, tuning_keys());
}

std::vector<SettingInfo> describe(Tuning tuning) {
  std::vector<SettingInfo> lines;
  for (const Field& field : fields_of(tuning)) {
    lines.push_back({std::string(field.key),
                     std::visit([](auto place) { return text_of(place); }, field.place),
                     std::string(field.help)});
  }
  return lines;
}

}  // namespace shmsim
