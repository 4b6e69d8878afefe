#include "shmsim/algorithms/profiles/settings.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <variant>

#include "shmsim/algorithms/queues/catalogue.hpp"
#include "shmsim/algorithms/rma/routing.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

struct Size {
  std::size_t* value;

  std::size_t max = gib;
  std::size_t min = 0;
};

struct Queue {
  Messaging* messaging;
};

template <class Enum>
struct OneOf {
  Enum* value;
  std::span<const std::string_view> names;
};

/// A cost in cycles that is never fitted, because no probe or benchmark log measures it.
struct Work {
  Cycles* cycles;
};

struct Field {
  std::string_view key;
  std::variant<Queue, bool*, Size, Cycles*, Work, OneOf<Sort>, OneOf<ContextIdMethod>,
               rma::PathConditions*, OneOf<rma::Guard>, OneOf<rma::Signals>,
               OneOf<rma::StridedMethod>, OneOf<rma::IovMethod>>
      place;
  std::string_view help;
};

constexpr std::size_t unlimited = 1024 * gib;
constexpr double max_cycles = 1e6;

/// `check_geometry` checks the ranges, which depend on the queue design.
std::vector<Field> fields_of(Geometry& geometry) {
  // clang-format off
  return {
    {"slots", Size{&geometry.slots}, "Slots in a ring"},
    {"slot_bytes", Size{&geometry.slot_bytes}, "Size of a slot, or of a box's largest entry, headers included"},
    {"ring_bytes", Size{&geometry.ring_bytes}, "Size of a ring of records of any length"},
    {"header_bytes", Size{&geometry.header_bytes}, "Bytes before the payload in a slot or record"},
    {"cells", Size{&geometry.cells}, "Buffers of each rank for what a slot does not hold"},
    {"cell_bytes", Size{&geometry.cell_bytes}, "Size of a cell"},
    {"cell_header_bytes", Size{&geometry.cell_header_bytes}, "Bytes before the payload in a linked cell"},
    {"box_threshold", Size{&geometry.box_threshold, 1000}, "The send to a peer at which the pair gets a box"},
    {"box_limit", Size{&geometry.box_limit}, "Boxes that a rank sends on, and boxes that it receives on"},
    {"pipeline_depth", Size{&geometry.pipeline_depth}, "Cells of a two-copy rendezvous in flight; 0 for any number"},
  };
  // clang-format on
}

std::vector<Field> fields_of(rma::Policy& policy, rma::ArmciPolicy& armci) {
  // clang-format off
  return {
    {"rma_direct", &policy.conditions.at(0), "The conditions for one-sided access by loads and stores"},
    {"rma_cma", &policy.conditions.at(1), "The conditions for one-sided access by CMA"},
    {"rma_rdma", &policy.conditions.at(2), "The conditions for one-sided access by the network card"},
    {"rma_fast_path", &policy.fast_path, "The value of the condition `enabled`"},
    {"rma_fast_limit", Size{&policy.fast_limit, unlimited}, "An operation is `small` below this size"},
    {"rma_fallback", &policy.fallback, "Windows have fallen back, which fails `no_fallback`"},
    {"rma_post_flag", &policy.post_flag, "A target's post or fence is noted, as `target_ready` needs"},
    {"rma_reads_alloc_shm", &policy.reads_alloc_shm, "The info key alloc_shm can keep an allocated window private"},
    {"registration_cache", Size{&policy.registrations, 64 * kib}, "Buffers that stay registered for one-sided access; 0 for none"},
    {"rma_guard", OneOf<rma::Guard>{&policy.guard, rma::guard_names}, "What makes accumulates atomic: atomics, target_lock, window_lock or striped_locks"},
    {"rma_stripes", Size{&policy.stripes, 4 * kib, 1}, "Striped locks for each target"},
    {"rma_stripe_bytes", Size{&policy.stripe_bytes, gib, 8}, "Bytes of a window from one striped lock to the next"},
    {"rma_signals", OneOf<rma::Signals>{&policy.signals, rma::signals_names}, "How locks, posts and completions travel: words or messages"},
    {"rma_cycles", &policy.operation, "To start a one-sided operation, or to serve a request for one"},
    {"rma_sync_cycles", &policy.synchronisation, "To flush, or to open or close an epoch"},
    {"datatype_cycles", &policy.datatype, "To make, commit and free a derived datatype"},
    {"segment_cycles", &policy.segment, "To list a segment of a derived datatype, or to go through one"},

    {"ARMCI_STRIDED_METHOD", OneOf<rma::StridedMethod>{&armci.strided_method, rma::strided_method_names}, "DIRECT for subarray datatypes, or IOV for the vector method"},
    {"ARMCI_IOV_METHOD", OneOf<rma::IovMethod>{&armci.iov_method, rma::iov_method_names}, "How vectors travel: AUTO, CONSRV, BATCHED or DIRECT"},
    {"ARMCI_IOV_BATCHED_LIMIT", Size{&armci.batched_limit}, "Operations between two flushes of BATCHED; 0 for no limit"},
    {"ARMCI_IOV_CHECKS", &armci.iov_checks, "Look for overlap in vectors, which forces CONSRV"},
    {"ARMCI_USE_WIN_ALLOCATE", &armci.use_win_allocate, "Allocate windows, rather than create them over private memory"},
    {"ARMCI_USE_ALLOC_SHM", &armci.use_alloc_shm, "The info key alloc_shm"},
    {"ARMCI_RMA_ATOMICITY", &armci.rma_atomicity, "Put and get by accumulates"},
    {"ARMCI_DEBUG_ALLOC", &armci.debug_alloc, "Fill a new allocation with zeros"},
    {"ARMCI_VERBOSE", &armci.verbose, "Print these settings"},
  };
  // clang-format on
}

std::vector<Field> fields_of(LibraryConfig& config) {
  Messaging& messaging = config.messaging;
  Overheads& overheads = messaging.overheads;
  // clang-format off
  std::vector<Field> fields{
    {"queue", Queue{&messaging}, "The queue design; another one starts from its own sizes"},
    {"eager_limit", Size{&messaging.eager_limit, unlimited}, "The largest message sent without a handshake"},
    {"blocking_eager_limit", Size{&messaging.blocking_eager_limit, unlimited}, "The same for a blocking send; it follows eager_limit unless set"},
    {"cma", &messaging.cma, "Move large messages by cross-memory attach"},
    {"cma_chunk", Size{&messaging.cma_chunk}, "The most that one system call moves; 0 for no limit"},
    {"cma_split", Size{&messaging.cma_split, unlimited}, "From this size an idle sender copies half itself; 0 for never"},
    {"xpmem", &messaging.xpmem, "Move large messages through an XPMEM mapping"},
    {"streaming_stores", &messaging.streaming_stores, "Copy large messages past the caches"},
    {"mmap_threshold", Size{&messaging.mmap_threshold, unlimited}, "Temporary buffers from this size fault in again on each call"},
    {"dev_shm_bytes", Size{&messaging.dev_shm_bytes}, "For doctor: the least that a rank keeps in /dev/shm; 0 if its queues are elsewhere"},

    {"collective_cycles", &overheads.collective, "To enter a collective and choose its algorithm"},
    {"send_cycles", &overheads.send, "To start a send"},
    {"request_cycles", &overheads.request, "More for a send that does not go inline, or is synchronous"},
    {"post_cycles", &overheads.post, "To post a receive"},
    {"receive_cycles", &overheads.receive, "To match an arrival and complete its receive"},
    {"packet_cycles", &overheads.packet, "On each side, for each further fragment or control packet"},
    {"rendezvous_cycles", &overheads.rendezvous, "For the receiver to set up a single copy"},
    {"local_cycles", &overheads.local, "For a collective to start a local copy or reduction, or to allocate"},
    {"unexpected_cycles", &overheads.unexpected, "To keep a message whose receive is not posted yet"},

    {"calls_until_established", Size{&config.calls_until_established, 1000}, "Collective calls on a communicator before it may use shared memory"},

    {"sort", OneOf<Sort>{&config.creation.sort, sort_names}, "How a split orders its ranks: radix, mergesort or quicksort"},
    {"context_id", OneOf<ContextIdMethod>{&config.creation.context_id, context_id_method_names}, "How ranks agree on a communicator's id: highest, iterated or bitmask"},
    {"compare_cycles", Work{&config.creation.compare}, "For a split to compare two colours or two keys"},
  };
  // clang-format on
  std::ranges::copy(fields_of(messaging.geometry), std::inserter(fields, fields.begin() + 1));
  std::ranges::copy(fields_of(config.one_sided, config.armci), std::back_inserter(fields));
  return fields;
}

void read(std::string_view text, Queue queue) {
  const QueueDesign& design = queue_design(text);
  if (queue.messaging->queue == design.name) return;
  queue.messaging->queue = design.name;
  queue.messaging->geometry = design.geometry;
}

void read(std::string_view text, bool* on) {
  *on = parse_switch(text);
}

void read(std::string_view text, Size size) {
  *size.value = parse_size(text);
  if (*size.value > size.max) throw InputError("{} is more than {}", text, format_size(size.max));
  if (*size.value < size.min) throw InputError("{} is less than {}", text, size.min);
}

void read(std::string_view text, rma::PathConditions* conditions) {
  *conditions = rma::parse_path_conditions(text);
}

void read(std::string_view text, Cycles* cycles) {
  cycles->count = parse_number(text);
  if (cycles->count < 0 || cycles->count > max_cycles) {
    throw InputError("{} is not from 0 to {}", text, max_cycles);
  }
}

void read(std::string_view text, Work work) {
  read(text, work.cycles);
}

template <class Enum>
void read(std::string_view text, OneOf<Enum> word) {
  *word.value = parse_enum<Enum>("value", text, word.names);
}

std::string text_of(Queue queue) {
  return queue.messaging->queue;
}

std::string text_of(const bool* on) {
  return *on ? "on" : "off";
}

std::string text_of(Size size) {
  return format_size(*size.value);
}

std::string text_of(const rma::PathConditions* conditions) {
  return rma::format_path_conditions(*conditions);
}

std::string text_of(const Cycles* cycles) {
  return fmt::format("{}", cycles->count);
}

std::string text_of(Work work) {
  return text_of(work.cycles);
}

template <class Enum>
std::string text_of(OneOf<Enum> word) {
  return std::string(name_of(*word.value, word.names));
}

}  // namespace

Setting parse_setting(std::string_view text) {
  const std::vector<std::string_view> sides = split(text, '=');
  return {std::string(sides.front()), std::string(sides.back())};
}

std::vector<std::string_view> setting_keys() {
  LibraryConfig any;
  return names_of(fields_of(any), &Field::key);
}

std::vector<std::string_view> overhead_keys() {
  LibraryConfig any;
  std::vector<std::string_view> keys;
  for (const Field& field : fields_of(any)) {
    if (std::holds_alternative<Cycles*>(field.place)) keys.push_back(field.key);
  }
  return keys;
}

void apply(const Setting& setting, LibraryConfig& config) {
  Messaging& messaging = config.messaging;
  for (const Field& field : fields_of(config)) {
    if (field.key != setting.key) continue;
    std::visit([&](auto place) { read(setting.value, place); }, field.place);
    if (field.key == "eager_limit") messaging.blocking_eager_limit = messaging.eager_limit;
    return;
  }
  refuse_unknown("setting", setting.key, setting_keys());
}

bool has_no_use_for(const LibraryConfig& config, std::string_view key) {
  Geometry usual = queue_design(config.messaging.queue).geometry;
  return std::ranges::any_of(fields_of(usual), [&](const Field& field) {
    return field.key == key && *std::get<Size>(field.place).value == 0;
  });
}

std::vector<SettingInfo> describe(LibraryConfig config) {
  std::vector<SettingInfo> lines;
  for (const Field& field : fields_of(config)) {
    lines.push_back({std::string(field.key),
                     std::visit([](auto place) { return text_of(place); }, field.place),
                     std::string(field.help)});
  }
  return lines;
}

}  // namespace shmsim
