#include "shmsim/trace/recording/writer.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/trace/recording/files.hpp"
#include "shmsim/trace/recording/otf2/archive.hpp"

namespace shmsim::recording {
namespace {

using Kind = Action::Kind;

OTF2_CollectiveOp collective_of(const Action& action) {
  const bool vary = action.has(Action::blocks_vary);
  switch (static_cast<Collective>(action.operation)) {
    case Collective::barrier: return OTF2_COLLECTIVE_OP_BARRIER;
    case Collective::bcast: return OTF2_COLLECTIVE_OP_BCAST;
    case Collective::reduce: return OTF2_COLLECTIVE_OP_REDUCE;
    case Collective::allreduce: return OTF2_COLLECTIVE_OP_ALLREDUCE;
    case Collective::gather: return vary ? OTF2_COLLECTIVE_OP_GATHERV : OTF2_COLLECTIVE_OP_GATHER;
    case Collective::scatter:
      return vary ? OTF2_COLLECTIVE_OP_SCATTERV : OTF2_COLLECTIVE_OP_SCATTER;
    case Collective::allgather:
      return vary ? OTF2_COLLECTIVE_OP_ALLGATHERV : OTF2_COLLECTIVE_OP_ALLGATHER;
    case Collective::alltoall:
      return vary ? OTF2_COLLECTIVE_OP_ALLTOALLV : OTF2_COLLECTIVE_OP_ALLTOALL;
    case Collective::reduce_scatter:
      return vary ? OTF2_COLLECTIVE_OP_REDUCE_SCATTER : OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK;
    case Collective::reduce_scatter_block: return OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK;
    case Collective::exscan: return OTF2_COLLECTIVE_OP_EXSCAN;
    case Collective::scan: break;
  }
  return action.has(Action::exclusive) ? OTF2_COLLECTIVE_OP_EXSCAN : OTF2_COLLECTIVE_OP_SCAN;
}

}  // namespace

class Writer::Impl {
 public:
  Impl(const std::filesystem::path& directory, int rank)
      : part_(part_of(directory, rank)),
        rank_(rank),
        archive_(create_archive(part_)),
        attributes_(OTF2_AttributeList_New()) {
    check(OTF2_Archive_OpenEvtFiles(archive_.get()));
    out_ = OTF2_Archive_GetEvtWriter(archive_.get(), rank_);
  }

  // OTF2's code is then fetched once for many events, and evicts less of the application's.
  void enqueue(const Event& event) {
    batch_[queued_++] = event;
    if (queued_ == batch_.size()) write_batch();
  }

  void finish(Definitions definitions, Definitions::Rank rank) {
    write_batch();
    rank.number = rank_;
    check(OTF2_EvtWriter_GetNumberOfEvents(out_, &rank.records));
    check(OTF2_Archive_CloseEvtWriter(archive_.get(), out_));
    check(OTF2_Archive_CloseEvtFiles(archive_.get()));
    rank.file_bytes = file_size(events_file(part_, rank_));
    definitions.begin = begin_;
    definitions.end = now_;
    definitions.ranks = {rank};
    definitions.windows = windows_;
    write_definitions(archive_.get(), definitions);
    check(OTF2_Archive_Close(archive_.release()));
  }

 private:
  void write_batch() {
    for (const Event& event : std::span(batch_).first(std::exchange(queued_, 0))) write(event);
  }

  void write(const Event& event) {
    if (begin_ == Nanoseconds{}) begin_ = event.entered;
    now_ = event.entered;
    add(attribute::compute, event.compute.count());
    add(attribute::thread_time, event.thread_time.count());
    add(attribute::missed_bytes, event.missed_bytes);
    add(attribute::busy, event.busy.count());
    add(attribute::unrecorded, event.unrecorded ? 1 : 0);
    record(OTF2_EvtWriter_Enter, event.function);
    for (OTF2_ParameterRef list = 0; list < list_names.size(); ++list) {
      for (const std::uint64_t item : event.*Event::lists[list]) {
        record(OTF2_EvtWriter_ParameterUnsignedInt, list, item);
      }
    }
    for (const Action& action : event.actions) write(action, event.left);
    now_ = event.left;
    record(OTF2_EvtWriter_Leave, event.function);
  }

  /// Writes one record, with the attributes that were added since the previous record.
  template <class... Fields>
  void record(OTF2_ErrorCode (*writer)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp,
                                       Fields...),
              std::type_identity_t<Fields>... fields) {
    check(writer(out_, attributes_.get(), now_.count(), fields...));
  }

  void add(OTF2_AttributeRef name, std::uint64_t value) {
    if (value != 0) check(OTF2_AttributeList_AddUint64(attributes_.get(), name, value));
  }

  void add_comm(OTF2_AttributeRef name, std::uint32_t comm) {
    check(OTF2_AttributeList_AddCommRef(attributes_.get(), name, comm));
  }

  /// Adds the communicator, peer, tag and sizes as attributes, for a record without such fields.
  void add_envelope(const Action& action) {
    if (action.comm != world) add_comm(attribute::comm, action.comm);
    add(attribute::peer, action.peer + 1);
    add(attribute::tag, action.tag);
    add(attribute::bytes, action.bytes);
    add(attribute::out_bytes, action.out_bytes);
  }

  /// Communicators are numbered in order of creation, so `windows_` is sorted.
  OTF2_RmaWinRef window(std::uint32_t comm) const {
    return static_cast<OTF2_RmaWinRef>(std::ranges::lower_bound(windows_, comm) - windows_.begin());
  }

  void write(const Action& action, Nanoseconds left) {
    switch (action.kind) {
      case Kind::collective:
      case Kind::make_comm:
      case Kind::free_comm: record(OTF2_EvtWriter_MpiCollectiveBegin); [[fallthrough]];
      case Kind::receive:
      case Kind::end_send:
      case Kind::end_receive:
      case Kind::end_collective: now_ = left; break;
      default: break;
    }
    add(attribute::address, action.address);
    add(attribute::out_address, action.out_address);
    add(attribute::operation, action.operation);
    add(attribute::element_bytes, action.element_bytes);
    add(attribute::flags, action.flags);
    add(attribute::block_bytes, action.layout.block_bytes);
    add(attribute::gap_bytes, action.layout.gap_bytes);
    add(attribute::out_block_bytes, action.out_layout.block_bytes);
    add(attribute::out_gap_bytes, action.out_layout.gap_bytes);
    if (action.made != none) add_comm(attribute::made, action.made);
    write_record(action);
  }

  void write_record(const Action& action) {
    switch (action.kind) {
      case Kind::send:
        return record(OTF2_EvtWriter_MpiSend, action.peer, action.comm, action.tag, action.bytes);
      case Kind::receive:
        return record(OTF2_EvtWriter_MpiRecv, action.peer, action.comm, action.tag, action.bytes);
      case Kind::collective: return end_collective(collective_of(action), action);
      case Kind::start_send:
        return record(OTF2_EvtWriter_MpiIsend, action.peer, action.comm, action.tag, action.bytes,
                      action.request);
      case Kind::start_receive:
        add_envelope(action);
        return record(OTF2_EvtWriter_MpiIrecvRequest, action.request);
      case Kind::start_collective:
        add_envelope(action);
        return record(OTF2_EvtWriter_NonBlockingCollectiveRequest, action.request);
      case Kind::end_send: return record(OTF2_EvtWriter_MpiIsendComplete, action.request);
      case Kind::end_receive:
        return record(OTF2_EvtWriter_MpiIrecv, action.peer, action.comm, action.tag, action.bytes,
                      action.request);
      case Kind::end_collective:
        return record(OTF2_EvtWriter_NonBlockingCollectiveComplete, collective_of(action),
                      action.comm, action.peer, action.bytes, action.out_bytes, action.request);
      case Kind::cancel: return record(OTF2_EvtWriter_MpiRequestCancelled, action.request);
      case Kind::make_comm: return end_collective(OTF2_COLLECTIVE_OP_CREATE_HANDLE, action);
      case Kind::free_comm: return end_collective(OTF2_COLLECTIVE_OP_DESTROY_HANDLE, action);
      case Kind::make_window:
        windows_.push_back(action.made);
        add_envelope(action);
        return record(OTF2_EvtWriter_RmaWinCreate, window(action.made));
      case Kind::free_window:
        add_envelope(action);
        return record(OTF2_EvtWriter_RmaWinDestroy, window(action.comm));
      case Kind::access: return write_access(action);
      case Kind::synchronise:
        add_envelope(action);
        return record(OTF2_EvtWriter_RmaSync, window(action.comm), action.peer,
                      OTF2_RMA_SYNC_TYPE_MEMORY);
    }
  }

  void end_collective(OTF2_CollectiveOp operation, const Action& action) {
    record(OTF2_EvtWriter_MpiCollectiveEnd, operation, action.comm, action.peer, action.bytes,
           action.out_bytes);
  }

  void write_access(const Action& action) {
    add_envelope(action);
    const OTF2_RmaWinRef target = window(action.comm);
    const auto atomic = [&](OTF2_RmaAtomicType type, std::uint64_t fetched) {
      record(OTF2_EvtWriter_RmaAtomic, target, action.peer, type, action.bytes, fetched, 0);
    };
    switch (static_cast<Action::Access>(action.operation)) {
      case Action::Access::put:
        return record(OTF2_EvtWriter_RmaPut, target, action.peer, action.bytes, 0);
      case Action::Access::get:
        return record(OTF2_EvtWriter_RmaGet, target, action.peer, action.bytes, 0);
      case Action::Access::accumulate: return atomic(OTF2_RMA_ATOMIC_TYPE_ACCUMULATE, 0);
      case Action::Access::fetch_and_op:
        return atomic(OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE, action.bytes);
      case Action::Access::compare_and_swap:
        return atomic(OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP, action.bytes);
    }
  }

  std::filesystem::path part_;
  std::uint64_t rank_;
  Archive archive_;
  Owned<OTF2_AttributeList, OTF2_AttributeList_Delete> attributes_;
  OTF2_EvtWriter* out_ = nullptr;
  Nanoseconds begin_{};
  Nanoseconds now_{};
  std::vector<std::uint32_t> windows_;
  std::array<Event, 64> batch_;
  std::size_t queued_ = 0;
};

Writer::Writer(const std::filesystem::path& directory, int rank)
    : impl_(std::make_unique<Impl>(directory, rank)) {}

Writer::~Writer() = default;

void Writer::write(const Event& event) {
  impl_->enqueue(event);
}

void Writer::finish(Definitions definitions, Definitions::Rank rank) {
  impl_->finish(std::move(definitions), rank);
}

}  // namespace shmsim::recording
