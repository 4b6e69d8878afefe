#include "shmsim/trace/recording/reader.hpp"

#include <algorithm>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/trace/recording/otf2/archive.hpp"

namespace shmsim::recording {
namespace {

using Kind = Action::Kind;

void set(Event& event, Action& action, OTF2_AttributeRef name, OTF2_AttributeValue value) {
  switch (name) {
    case attribute::address: action.address = value.uint64; break;
    case attribute::out_address: action.out_address = value.uint64; break;
    case attribute::operation: action.operation = value.uint64; break;
    case attribute::element_bytes: action.element_bytes = value.uint64; break;
    case attribute::flags: action.flags = value.uint64; break;
    case attribute::bytes: action.bytes = value.uint64; break;
    case attribute::out_bytes: action.out_bytes = value.uint64; break;
    case attribute::peer: action.peer = static_cast<std::uint32_t>(value.uint64 - 1); break;
    case attribute::tag: action.tag = static_cast<std::uint32_t>(value.uint64); break;
    case attribute::compute: event.compute = Nanoseconds(value.uint64); break;
    case attribute::busy: event.busy = Nanoseconds(value.uint64); break;
    case attribute::unrecorded: event.unrecorded = true; break;
    case attribute::comm: action.comm = value.commRef; break;
    case attribute::made: action.made = value.commRef; break;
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

  Event* event = nullptr;
};

/// An OTF2 callback that adds an action to the event. `make` builds it from the record's fields.
template <auto make>
constexpr auto adding = [](OTF2_LocationRef, OTF2_TimeStamp, std::uint64_t, void* self,
                           OTF2_AttributeList* attributes, auto... fields) {
  EventBuilder::read_attributes(self, attributes,
                                EventBuilder::at(self).actions.emplace_back(make(fields...)));
  return OTF2_CALLBACK_SUCCESS;
};

template <Kind kind>
constexpr auto message = [](std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag,
                            std::uint64_t bytes, std::uint64_t request = 0) {
  return Action{
      .kind = kind, .comm = comm, .peer = peer, .tag = tag, .bytes = bytes, .request = request};
};

template <Kind kind>
constexpr auto of_request =
    [](std::uint64_t request) { return Action{.kind = kind, .request = request}; };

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
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(to, adding<message<Kind::send>>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(to, adding<message<Kind::receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(to, adding<message<Kind::start_send>>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(to, adding<message<Kind::end_receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(to, adding<of_request<Kind::start_receive>>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(to, adding<of_request<Kind::end_send>>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(to, adding<of_request<Kind::cancel>>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(to, adding<collective<Kind::collective>>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(
      to, adding<of_request<Kind::start_collective>>);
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

bool fits(const Action& action, const Event& event, const Definitions& definitions) {
  const std::size_t comms = definitions.comms.size();
  if (action.comm >= comms || (action.made != none && action.made >= comms)) return false;
  const std::size_t size = definitions.comms[action.comm].size();
  const auto is_whole = [&](const auto& blocks) { return blocks.empty() || blocks.size() == size; };
  const bool is_collective =
      action.kind == Kind::collective || action.kind == Kind::start_collective;
  return (action.peer == none || action.peer < size) && is_whole(event.in_blocks) &&
         is_whole(event.out_blocks) &&
         (!is_collective || action.operation < collective_names.size());
}

}  // namespace

class Reader::Impl {
 public:
  Impl(const std::filesystem::path& directory, const Definitions& definitions, int rank)
      : file_(events_file(directory, rank)),
        definitions_(definitions),
        left_(definitions.ranks[rank].records),
        archive_(open_archive(directory)) {
    check_length(definitions.ranks[rank].file_bytes);
    OTF2_Reader* archive = archive_.get();
    check(OTF2_Reader_SelectLocation(archive, rank));
    check(OTF2_Reader_OpenDefFiles(archive));
    check(OTF2_Reader_OpenEvtFiles(archive));
    in_ = OTF2_Reader_GetEvtReader(archive, rank);
    if (in_ == nullptr) throw InputError("cannot open {}", file_.string());
    read_renumberings(rank);

    const Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> callbacks(
        OTF2_EvtReaderCallbacks_New());
    subscribe_to_calls(callbacks.get());
    subscribe_to_actions(callbacks.get());
    check(OTF2_Reader_RegisterEvtCallbacks(archive, in_, callbacks.get(), &builder_));
  }

  bool read(Event& event) {
    if (left_ == 0) return false;
    event.clear();
    builder_.event = &event;
    std::uint64_t count = 0;
    const bool whole =
        OTF2_EvtReader_ReadEvents(in_, left_, &count) == OTF2_ERROR_INTERRUPTED_BY_CALLBACK;
    left_ -= count;
    const auto is_valid = [&](const Action& action) { return fits(action, event, definitions_); };
    if (!whole || event.function >= definitions_.functions.size() ||
        !std::ranges::all_of(event.actions, is_valid)) {
      throw InputError("{} is damaged", file_.string());
    }
    return true;
  }

 private:
  /// OTF2 would read on past the end of a short file.
  void check_length(std::uint64_t written) const {
    if (!exists(file_)) throw InputError("{} is missing", file_.string());
    if (const std::uint64_t bytes = file_size(file_); bytes < written) {
      throw InputError("{} is truncated: it has {} of its {} bytes", file_.string(), bytes,
                       written);
    }
  }

  void read_renumberings(int rank) {
    OTF2_DefReader* in = OTF2_Reader_GetDefReader(archive_.get(), rank);
    constexpr std::uint64_t most = 2;  // One mapping table for communicators, and one for windows.
    std::uint64_t count = 0;
    if (in == nullptr ||
        OTF2_Reader_ReadLocalDefinitions(archive_.get(), in, most, &count) != OTF2_SUCCESS ||
        count == 0) {
      throw InputError("{} is missing or truncated", file_.replace_extension("def").string());
    }
    check(OTF2_Reader_CloseDefReader(archive_.get(), in));
  }

  std::filesystem::path file_;
  const Definitions& definitions_;
  std::uint64_t left_;
  ArchiveReader archive_;
  OTF2_EvtReader* in_ = nullptr;
  EventBuilder builder_;
};

Reader::Reader(const std::filesystem::path& directory, const Definitions& definitions, int rank)
    : impl_(std::make_unique<Impl>(directory, definitions, rank)) {}

Reader::~Reader() = default;

bool Reader::read(Event& event) {
  return impl_->read(event);
}

}  // namespace shmsim::recording
