#include "shmsim/trace/recording/reader.hpp"

#include <algorithm>
#include <optional>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/trace/recording/otf2/record_reader.hpp"
#include "shmsim/trace/recording/otf2/scorep_reader.hpp"

namespace shmsim::recording {
namespace {

using Kind = Action::Kind;

void set(Event& event, Action& action, OTF2_AttributeRef name, OTF2_AttributeValue value) {
  const auto narrow = static_cast<std::uint32_t>(value.uint64);
  switch (name) {
    case attribute::address: action.address = value.uint64; break;
    case attribute::out_address: action.out_address = value.uint64; break;
    case attribute::operation: action.operation = value.uint64; break;
    case attribute::element_bytes: action.element_bytes = value.uint64; break;
    case attribute::flags: action.flags = value.uint64; break;
    case attribute::bytes: action.bytes = value.uint64; break;
    case attribute::out_bytes: action.out_bytes = value.uint64; break;
    case attribute::peer: action.peer = narrow - 1; break;
    case attribute::tag: action.tag = narrow; break;
    case attribute::compute: event.compute = Nanoseconds(value.uint64); break;
    case attribute::thread_time: event.thread_time = Nanoseconds(value.uint64); break;
    case attribute::missed_bytes: event.missed_bytes = value.uint64; break;
    case attribute::busy: event.busy = Nanoseconds(value.uint64); break;
    case attribute::unrecorded: event.unrecorded = true; break;
    case attribute::comm: action.comm = value.commRef; break;
    case attribute::made: action.made = value.commRef; break;
    case attribute::block_bytes: action.layout.block_bytes = narrow; break;
    case attribute::gap_bytes: action.layout.gap_bytes = narrow; break;
    case attribute::out_block_bytes: action.out_layout.block_bytes = narrow; break;
    case attribute::out_gap_bytes: action.out_layout.gap_bytes = narrow; break;
    default: break;
  }
}

/// The event that the OTF2 callbacks fill in while they read the records of one call.
struct EventBuilder {
  static Event& at(void* self) { return *static_cast<EventBuilder*>(self)->event; }

  static void read_attributes(void* self, const OTF2_AttributeList* attributes, Action& action) {
    const std::uint32_t count = OTF2_AttributeList_GetNumberOfElements(attributes);
    for (std::uint32_t index = 0; index < count; ++index) {
      OTF2_AttributeRef name = 0;
      OTF2_Type type = OTF2_TYPE_NONE;
      OTF2_AttributeValue value{};
      OTF2_AttributeList_GetAttributeByIndex(attributes, index, &name, &type, &value);
      set(at(self), action, name, value);
    }
  }

  static void add(void* self, const OTF2_AttributeList* attributes, const Action& action) {
    read_attributes(self, attributes, at(self).actions.emplace_back(action));
  }

  Event* event = nullptr;
};

template <auto make>
constexpr auto adding = adding_to<EventBuilder, make>;

template <Kind kind>
constexpr auto all_in_attributes = [](auto...) { return Action{kind}; };

template <Kind kind>
constexpr auto collective = [](OTF2_CollectiveOp operation, OTF2_CommRef comm, std::uint32_t root,
                               std::uint64_t bytes, std::uint64_t out_bytes,
                               std::uint64_t request = 0) {
  Action action{.kind = kind,
                .comm = comm,
                .peer = root,
                .bytes = bytes,
                .out_bytes = out_bytes,
                .request = request};
  if (operation == OTF2_COLLECTIVE_OP_CREATE_HANDLE) action.kind = Kind::make_comm;
  if (operation == OTF2_COLLECTIVE_OP_DESTROY_HANDLE) action.kind = Kind::free_comm;
  return action;
};

void subscribe_to_calls(OTF2_EvtReaderCallbacks* to) {
  OTF2_EvtReaderCallbacks_SetEnterCallback(
      to, [](auto, auto time, auto, void* self, auto* attributes, auto function) {
        EventBuilder::at(self).function = function;
        EventBuilder::at(self).entered = Nanoseconds(time);
        Action unused;
        EventBuilder::read_attributes(self, attributes, unused);
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(
      to, [](auto, auto, auto, void* self, auto*, auto list, auto item) {
        if (list < list_names.size()) (EventBuilder::at(self).*Event::lists[list]).push_back(item);
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_EvtReaderCallbacks_SetLeaveCallback(to, [](auto, auto time, auto, void* self, auto...) {
    EventBuilder::at(self).left = Nanoseconds(time);
    return OTF2_CALLBACK_INTERRUPT;
  });
}

void subscribe_to_actions(OTF2_EvtReaderCallbacks* to) {
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(to, adding<collective<Kind::collective>>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
      to, adding<collective<Kind::end_collective>>);
  OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback(to, adding<all_in_attributes<Kind::make_window>>);
  OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback(to,
                                                   adding<all_in_attributes<Kind::free_window>>);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(to, adding<all_in_attributes<Kind::access>>);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(to, adding<all_in_attributes<Kind::access>>);
  OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(to, adding<all_in_attributes<Kind::access>>);
  OTF2_EvtReaderCallbacks_SetRmaSyncCallback(to, adding<all_in_attributes<Kind::synchronise>>);
}

void subscribe_to_recording(OTF2_EvtReaderCallbacks* to) {
  subscribe_to_calls(to);
  subscribe_to_messages<EventBuilder>(to);
  subscribe_to_actions(to);
}

bool has_valid_peer(const Action& action, const Definitions::Groups& groups) {
  if (action.peer < groups.remote.size()) return true;
  switch (action.kind) {
    case Kind::send:
    case Kind::receive:
    case Kind::start_send:
    case Kind::access: return false;
    case Kind::collective:
    case Kind::start_collective:
    case Kind::end_collective:
      return action.peer == none || (groups.is_inter() && action.peer >= root_in_own_group);
    default: return action.peer == none;
  }
}

bool fits(const Action& action, const Event& event, const Definitions& definitions, int rank) {
  const std::size_t comms = definitions.comms.size();
  if (action.comm >= comms || (action.made != none && action.made >= comms)) return false;
  const Definitions::Groups groups = definitions.groups(action.comm, rank);
  if (!has_valid_peer(action, groups)) return false;
  if (action.kind != Kind::collective && action.kind != Kind::start_collective) return true;
  if (action.operation >= collective_names.size()) return false;
  if (!action.has(Action::blocks_vary)) return true;
  const bool local = scatters_result(static_cast<Collective>(action.operation));
  const auto is_whole = [&](const auto& blocks) {
    return blocks.empty() || blocks.size() == (local ? groups.local : groups.remote).size();
  };
  return is_whole(event.in_blocks) && is_whole(event.out_blocks);
}

}  // namespace

class Reader::Impl {
 public:
  Impl(const std::filesystem::path& directory, const Definitions& definitions, int rank)
      : definitions_(definitions), rank_(rank) {
    if (definitions.scorep) {
      scorep_.emplace(directory, definitions, rank);
    } else {
      records_.emplace(directory, definitions.ranks[rank], subscribe_to_recording, &builder_);
    }
  }

  bool read(Event& event) {
    event.clear();
    builder_.event = &event;
    if (!(scorep_ ? scorep_->read(event) : records_->read())) return false;
    const auto is_valid = [&](const Action& action) {
      return fits(action, event, definitions_, rank_);
    };
    if (event.function >= definitions_.functions.size() ||
        !std::ranges::all_of(event.actions, is_valid)) {
      (scorep_ ? scorep_->records() : *records_).refuse();
    }
    return true;
  }

 private:
  const Definitions& definitions_;
  int rank_;
  EventBuilder builder_;
  std::optional<RecordReader> records_;
  std::optional<ScorepReader> scorep_;
};

Reader::Reader(const std::filesystem::path& directory, const Definitions& definitions, int rank)
    : impl_(std::make_unique<Impl>(directory, definitions, rank)) {}

Reader::~Reader() = default;

bool Reader::read(Event& event) {
  return impl_->read(event);
}

}  // namespace shmsim::recording
