#include "shmsim/algorithms/profiles/settings.hpp"

#include "shmsim/algorithms/profiles/tuning_file.hpp"
#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

constexpr std::size_t unlimited = 1024 * gib;
constexpr std::string_view queue_key = "queue";

// Functions that make the rows of the table. `path` leads from `LibraryConfig` to the value.

template <auto... path>
SettingField size_setting(std::string_view key, std::string_view help, std::size_t max = gib,
                          std::size_t min = 0) {
  return field_at<LibraryConfig, path...>({.name = key, .help = help, .min = min, .max = max});
}

template <auto... path>
SettingField flag_setting(std::string_view key, std::string_view help) {
  return field_at<LibraryConfig, path...>(
      {.name = key, .help = help, .kind = Parameter::Kind::flag});
}

template <auto... path>
SettingField cycles_setting(std::string_view key, std::string_view help) {
  return field_at<LibraryConfig, path..., &Cycles::count>(
      {.name = key, .help = help, .kind = Parameter::Kind::real, .range = {0, 1e6}});
}

template <const auto& names, auto... path>
SettingField word_setting(std::string_view key, std::string_view help) {
  return field_at<LibraryConfig, path...>(
      {.name = key, .help = help, .kind = Parameter::Kind::word, .words = words_from<names>()});
}

template <rma::Path path>
SettingField path_setting(std::string_view key, std::string_view help) {
  static constexpr auto index = static_cast<std::size_t>(path);
  return {{.name = key,
           .help = help,
           .kind = Parameter::Kind::word_set,
           .words = words_from<rma::path_condition_names>()},
          [](const LibraryConfig& config) -> double {
            return config.one_sided.conditions[index].bits();
          },
          [](LibraryConfig& config, double bits) {
            config.one_sided.conditions[index] = rma::PathConditions(static_cast<unsigned>(bits));
          }};
}

/// It has no accessors, since its values are the names in a registry.
SettingField queue_setting(std::string_view help) {
  return {{.name = queue_key, .help = help, .kind = Parameter::Kind::text}};
}

SettingField eager_limit_setting(std::string_view key, std::string_view help) {
  SettingField field =
      size_setting<&LibraryConfig::messaging, &Messaging::eager_limit>(key, help, unlimited);
  field.set = [](LibraryConfig& config, double bytes) {
    config.messaging.eager_limit = static_cast<std::size_t>(bytes);
    config.messaging.blocking_eager_limit = config.messaging.eager_limit;
  };
  return field;
}

std::vector<SettingField> make_setting_fields() {
  constexpr auto messaging = &LibraryConfig::messaging;
  constexpr auto geometry = &Messaging::geometry;
  constexpr auto overheads = &Messaging::overheads;
  constexpr auto creation = &LibraryConfig::creation;
  constexpr auto one_sided = &LibraryConfig::one_sided;
  constexpr auto armci = &LibraryConfig::armci;
  // `check_geometry` checks the ranges of the queue's sizes, which depend on its design.
  // clang-format off
  return {
    queue_setting("The queue design; another one starts from its own sizes"),
    size_setting<messaging, geometry, &Geometry::slots>("slots", "Slots in a ring"),
    size_setting<messaging, geometry, &Geometry::slot_bytes>("slot_bytes", "Size of a slot, or of a box's largest entry, headers included"),
    size_setting<messaging, geometry, &Geometry::ring_bytes>("ring_bytes", "Size of a ring of records of any length"),
    size_setting<messaging, geometry, &Geometry::header_bytes>("header_bytes", "Bytes before the payload in a slot or record"),
    size_setting<messaging, geometry, &Geometry::cells>("cells", "Buffers of each rank for what a slot does not hold"),
    size_setting<messaging, geometry, &Geometry::cell_bytes>("cell_bytes", "Size of a cell"),
    size_setting<messaging, geometry, &Geometry::cell_header_bytes>("cell_header_bytes", "Bytes before the payload in a linked cell"),
    size_setting<messaging, geometry, &Geometry::box_threshold>("box_threshold", "The send to a peer at which the pair gets a box", 1000),
    size_setting<messaging, geometry, &Geometry::box_limit>("box_limit", "Boxes that a rank sends on, and boxes that it receives on"),
    size_setting<messaging, geometry, &Geometry::pipeline_depth>("pipeline_depth", "Cells of a two-copy rendezvous in flight; 0 for any number"),
    flag_setting<messaging, geometry, &Geometry::receiver_cells>("receiver_cells", "In nemesis, stream into the receiver's cells if it has another L3 or NUMA node"),
    eager_limit_setting("eager_limit", "The largest message sent without a handshake"),
    size_setting<messaging, &Messaging::blocking_eager_limit>("blocking_eager_limit", "The same for a blocking send; it follows eager_limit unless set", unlimited),
    word_setting<rendezvous_names, messaging, &Messaging::rendezvous>("rendezvous", "Who copies a larger message: auto, read, write, both or pipeline"),
    flag_setting<messaging, &Messaging::cma>("cma", "Move large messages by cross-memory attach"),
    size_setting<messaging, &Messaging::cma_chunk>("cma_chunk", "The most that one system call moves; 0 for no limit"),
    size_setting<messaging, &Messaging::cma_split>("cma_split", "From this size an idle sender copies half itself; 0 for never", unlimited),
    flag_setting<messaging, &Messaging::xpmem>("xpmem", "Move large messages through an XPMEM mapping"),
    flag_setting<messaging, &Messaging::streaming_stores>("streaming_stores", "Copy large messages past the caches"),
    word_setting<shared_pages_names, messaging, &Messaging::shared_pages>("shared_pages", "Who first touches shared memory, which decides its NUMA node"),
    size_setting<messaging, &Messaging::mmap_threshold>("mmap_threshold", "Temporary buffers from this size fault in again on each call", unlimited),
    size_setting<messaging, &Messaging::dev_shm_bytes>("dev_shm_bytes", "For doctor: the least that a rank keeps in /dev/shm; 0 if its queues are elsewhere"),

    cycles_setting<messaging, overheads, &Overheads::collective>("collective_cycles", "To enter a collective, choose its algorithm and return"),
    cycles_setting<messaging, overheads, &Overheads::send>("send_cycles", "To start a send"),
    cycles_setting<messaging, overheads, &Overheads::request>("request_cycles", "More for a send that does not go inline, or is synchronous"),
    cycles_setting<messaging, overheads, &Overheads::nonblocking>("nonblocking_cycles", "More again if such a send is non-blocking, to allocate and free its request"),
    cycles_setting<messaging, overheads, &Overheads::post>("post_cycles", "To post a receive"),
    cycles_setting<messaging, overheads, &Overheads::receive>("receive_cycles", "To match an arrival and complete its receive"),
    cycles_setting<messaging, overheads, &Overheads::packet>("packet_cycles", "On each side, for each further fragment or control packet"),
    cycles_setting<messaging, overheads, &Overheads::rendezvous>("rendezvous_cycles", "For the receiver to set up a single copy"),
    cycles_setting<messaging, overheads, &Overheads::local>("local_cycles", "For a collective to start a local copy or reduction, or to allocate"),
    cycles_setting<messaging, overheads, &Overheads::reduction>("reduction_cycles", "More for a local reduction, to choose the loop for its type and operator"),
    cycles_setting<messaging, overheads, &Overheads::unexpected>("unexpected_cycles", "To keep a message whose receive is not posted yet"),
    cycles_setting<messaging, overheads, &Overheads::element>("element_cycles", "More for each element of a reduction, if the library's loop is not vectorised"),
    cycles_setting<messaging, overheads, &Overheads::turn>("turn_cycles", "For each turn of a wait for a message, if the library makes a system call in it"),

    size_setting<&LibraryConfig::calls_until_established>("calls_until_established", "Collective calls on a communicator before it may use shared memory", 1000),

    word_setting<sort_names, creation, &CommCreation::sort>("sort", "How a split orders its ranks: radix, mergesort or quicksort"),
    word_setting<context_id_method_names, creation, &CommCreation::context_id>("context_id", "How ranks agree on a communicator's id: highest, iterated or bitmask"),
    cycles_setting<creation, &CommCreation::compare>("compare_cycles", "For a split to compare two colours or two keys"),

    path_setting<rma::Path::direct>("rma_direct", "The conditions for one-sided access by loads and stores"),
    path_setting<rma::Path::cma>("rma_cma", "The conditions for one-sided access by CMA"),
    path_setting<rma::Path::rdma>("rma_rdma", "The conditions for one-sided access by the network card"),
    flag_setting<one_sided, &rma::Policy::fast_path>("rma_fast_path", "The value of the condition `enabled`"),
    size_setting<one_sided, &rma::Policy::fast_limit>("rma_fast_limit", "An operation is `small` below this size", unlimited),
    flag_setting<one_sided, &rma::Policy::fallback>("rma_fallback", "Windows have fallen back, which fails `no_fallback`"),
    flag_setting<one_sided, &rma::Policy::post_flag>("rma_post_flag", "A target's post or fence is noted, as `target_ready` needs"),
    flag_setting<one_sided, &rma::Policy::reads_alloc_shm>("rma_reads_alloc_shm", "The info key alloc_shm can keep an allocated window private"),
    size_setting<one_sided, &rma::Policy::registrations>("registration_cache", "Buffers that stay registered for one-sided access; 0 for none", 64 * kib),
    word_setting<rma::guard_names, one_sided, &rma::Policy::guard>("rma_guard", "What makes accumulates atomic: atomics, target_lock, window_lock or striped_locks"),
    size_setting<one_sided, &rma::Policy::stripes>("rma_stripes", "Striped locks for each target", 4 * kib, 1),
    size_setting<one_sided, &rma::Policy::stripe_bytes>("rma_stripe_bytes", "Bytes of a window from one striped lock to the next", gib, 8),
    word_setting<rma::signals_names, one_sided, &rma::Policy::signals>("rma_signals", "How locks, posts and completions travel: words or messages"),
    cycles_setting<one_sided, &rma::Policy::operation>("rma_cycles", "To start a one-sided operation, or to serve a request for one"),
    cycles_setting<one_sided, &rma::Policy::synchronisation>("rma_sync_cycles", "To flush, or to open or close an epoch"),
    cycles_setting<one_sided, &rma::Policy::datatype>("datatype_cycles", "To make, commit and free a derived datatype"),
    cycles_setting<one_sided, &rma::Policy::segment>("segment_cycles", "To list a segment of a derived datatype, or to go through one"),

    word_setting<rma::strided_method_names, armci, &rma::ArmciPolicy::strided_method>("ARMCI_STRIDED_METHOD", "DIRECT for subarray datatypes, or IOV for the vector method"),
    word_setting<rma::iov_method_names, armci, &rma::ArmciPolicy::iov_method>("ARMCI_IOV_METHOD", "How vectors travel: AUTO, CONSRV, BATCHED or DIRECT"),
    size_setting<armci, &rma::ArmciPolicy::batched_limit>("ARMCI_IOV_BATCHED_LIMIT", "Operations between two flushes of BATCHED; 0 for no limit"),
    flag_setting<armci, &rma::ArmciPolicy::iov_checks>("ARMCI_IOV_CHECKS", "Look for overlap in vectors, which forces CONSRV"),
    flag_setting<armci, &rma::ArmciPolicy::use_win_allocate>("ARMCI_USE_WIN_ALLOCATE", "Allocate windows, rather than create them over private memory"),
    flag_setting<armci, &rma::ArmciPolicy::use_alloc_shm>("ARMCI_USE_ALLOC_SHM", "The info key alloc_shm"),
    flag_setting<armci, &rma::ArmciPolicy::rma_atomicity>("ARMCI_RMA_ATOMICITY", "Put and get by accumulates"),
    flag_setting<armci, &rma::ArmciPolicy::debug_alloc>("ARMCI_DEBUG_ALLOC", "Fill a new allocation with zeros"),
    flag_setting<armci, &rma::ArmciPolicy::verbose>("ARMCI_VERBOSE", "Print these settings"),
  };
  // clang-format on
}

const std::vector<SettingField>& setting_fields() {
  static const std::vector<SettingField> fields = make_setting_fields();
  return fields;
}

/// A value for another design than the one in use is only checked.
void apply_to_design(const Setting& setting, const Registry& registry, Messaging& messaging) {
  const std::vector<std::string_view> path = split(setting.key, '.');
  const QueueDesign& design = registry.queue(path.front());
  if (design.settings.empty()) {
    throw InputError("the {} queue has no settings of its own", design.name);
  }
  const Parameter& own =
      parse_item(fmt::format("{} setting", design.name), path.back(), design.settings);
  const std::size_t value = own.parse_whole(setting.value);
  if (messaging.queue == &design) messaging.queue_settings[&own - design.settings.data()] = value;
}

void describe_design(const Messaging& messaging, std::vector<SettingInfo>& lines) {
  for (const Parameter& own : messaging.queue->settings) {
    lines.push_back({fmt::format("{}.{}", messaging.queue->name, own.name),
                     own.format(static_cast<double>(messaging[own])), std::string(own.help)});
  }
}

}  // namespace

Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

std::vector<std::string_view> setting_keys() {
  return names_of(setting_fields(), &Parameter::name);
}

std::vector<std::string_view> overhead_keys() {
  std::vector<std::string_view> keys = setting_keys();
  // No probe or benchmark log measures the cost of a comparison.
  std::erase_if(keys, [](std::string_view key) {
    return !key.ends_with("_cycles") || key == "compare_cycles";
  });
  return keys;
}

const SettingField& find_setting(std::string_view key) {
  if (const SettingField* field = find_named(setting_fields(), key)) return *field;
  refuse_unknown("setting", key, setting_keys());
}

bool is_design_setting(std::string_view key) {
  const std::vector<std::string_view> path = split(key, '.');
  return path.size() == 2 && path.front() != "*" && !collective_of(path.front());
}

void apply(const Setting& setting, const Registry& registry, LibraryConfig& config) {
  if (setting.key == queue_key) {
    const QueueDesign& design = registry.queue(setting.value);
    if (config.messaging.queue != &design) use_queue(config.messaging, design);
  } else if (is_design_setting(setting.key)) {
    apply_to_design(setting, registry, config.messaging);
  } else {
    const SettingField& field = find_setting(setting.key);
    field.set(config, field.parse(setting.value));
  }
}

std::string canonical_value(const Setting& setting) {
  if (setting.key == queue_key) return lower_case(trim(setting.value));
  const SettingField& field = find_setting(setting.key);
  return field.format(field.parse(setting.value));
}

bool has_no_use_for(const LibraryConfig& config, std::string_view key) {
  const QueueDesign& design = *config.messaging.queue;
  if (is_design_setting(key)) return lower_case(split(key, '.').front()) != lower_case(design.name);
  if (key == "receiver_cells") return design.name != "nemesis";
  const SettingField* field = find_named(setting_fields(), key);
  if (field == nullptr || field->kind != Parameter::Kind::number) return false;
  // Set the value to 1, and then restore the design's default sizes. Only a size of the queue can
  // change by that, and the design ignores those whose default is 0.
  LibraryConfig trial = config;
  field->set(trial, 1);
  trial.messaging.geometry = design.geometry;
  return field->get(trial) == 0;
}

std::vector<SettingInfo> describe(const LibraryConfig& config) {
  std::vector<SettingInfo> lines;
  for (const SettingField& field : setting_fields()) {
    const bool is_queue = field.name == queue_key;
    lines.push_back(
        {std::string(field.name),
         is_queue ? std::string(config.messaging.queue->name) : field.format(field.get(config)),
         std::string(field.help)});
    if (is_queue) describe_design(config.messaging, lines);
  }
  return lines;
}

}  // namespace shmsim
