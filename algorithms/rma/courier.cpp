#include "shmsim/algorithms/rma/courier.hpp"

namespace shmsim::rma {
namespace {

/// The limit on pending operations. At this limit, an origin that never flushes has to wait.
constexpr std::size_t most_errands = 1024;

Parcel::Header header_of(const Operation& operation) {
  return {.kind = operation.kind,
          .update = operation.update,
          .type = operation.type,
          .has_data = !operation.data.empty(),
          .fetches = !operation.result.empty(),
          .compares = operation.expected.has_value(),
          .offset = operation.target.offset,
          .bytes = operation.bytes(),
          .detail = operation.segments != nullptr ? operation.segments->count()
                                                  : operation.expected.value_or(0)};
}

}  // namespace

/// Calls `copy(offset in the origin's buffer, extent among the packed segments)`.
template <class Copy>
void Courier::for_each_packed(const Segments& segments, Copy copy) {
  endpoint_.charge({policy_.segment.count * static_cast<double>(segments.count())});
  for (std::size_t index = 0; index < segments.count(); ++index) {
    copy(segments.at_origin[index], Extent{index * segments.bytes, segments.bytes});
  }
}

void Courier::send(const Operation& operation) {
  while (!errands_.empty() &&
         (errands_.size() == most_errands || endpoint_.is_complete(errands_.front().reply))) {
    end(errands_.front());
    errands_.pop_front();
  }
  Errand& errand = errands_.emplace_back();
  errand.target = operation.target.rank;
  errand.parcel.header = header_of(operation);
  errand.result = operation.result;
  if (operation.segments != nullptr) errand.segments = *operation.segments;

  Bytes room = operation.result;
  if (operation.segments != nullptr && !room.empty()) {
    room =
        errand.packed_result.emplace(endpoint_, operation.bytes(), endpoint_.content(room.data()));
  }
  errand.reply = comm_.irecv(room, errand.target, reply_tag);
  send_data(errand, operation.data);
}

void Courier::send_data(Errand& errand, ConstBytes data) {
  Parcel& parcel = errand.parcel;
  const Segments& segments = errand.segments;
  if (segments.count() > 0 && !data.empty()) {
    const Bytes packed =
        errand.packed_data.emplace(endpoint_, parcel.header.bytes, endpoint_.content(data.data()));
    for_each_packed(segments, [&](std::size_t at, Extent extent) {
      hardware_.copy(extent.of(packed).data(), data.subspan(at, extent.bytes));
    });
    data = packed;
  }
  const auto send = [&](ConstBytes message, Tag tag) {
    errand.sends.push_back(comm_.isend(message, errand.target, tag));
  };
  if (parcel.holds_data()) hardware_.copy(parcel.data().data(), data);
  send(parcel.message(), parcel_tag);
  if (segments.count() > 0) send(std::as_bytes(std::span(segments.at_target)), body_tag);
  if (!data.empty() && !parcel.holds_data()) send(data, body_tag);
}

void Courier::finish(std::optional<int> target, Finish where) {
  errands_.remove_if([&](Errand& errand) {
    if (target && errand.target != target) return false;
    if (where == Finish::locally && errand.result.empty()) {
      comm_.wait_all(errand.sends);
      return false;
    }
    end(errand);
    return true;
  });
}

void Courier::end(Errand& errand) {
  comm_.wait_all(errand.sends);
  comm_.wait(errand.reply);
  if (!errand.packed_result) return;
  const ConstBytes packed = *errand.packed_result;
  for_each_packed(errand.segments, [&](std::size_t at, Extent extent) {
    hardware_.copy(errand.result.data() + at, extent.of(packed));
  });
}

}  // namespace shmsim::rma
