#include "shmsim/algorithms/rma/active_message_origin.hpp"

namespace shmsim::rma {
namespace {

/// The limit on pending operations. At this limit, an origin that never flushes has to wait.
constexpr std::size_t max_pending = 1024;

ActiveMessage::Header header_of(const Operation& operation) {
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
void ActiveMessageOrigin::for_each_packed(const Segments& segments, Copy copy) {
  transport_.charge({policy_.segment.count * static_cast<double>(segments.count())});
  for (std::size_t index = 0; index < segments.count(); ++index) {
    copy(segments.at_origin[index], Extent{index * segments.bytes, segments.bytes});
  }
}

void ActiveMessageOrigin::send(const Operation& operation) {
  while (!pending_.empty() &&
         (pending_.size() == max_pending || endpoint_.is_complete(pending_.front().reply))) {
    end(pending_.front());
    pending_.pop_front();
  }
  PendingOperation& pending = pending_.emplace_back();
  pending.target = operation.target.rank;
  pending.request.header = header_of(operation);
  pending.result = operation.result;
  if (operation.segments != nullptr) pending.segments = *operation.segments;

  Bytes buffer = operation.result;
  if (operation.segments != nullptr && !buffer.empty()) {
    buffer = pending.packed_result.emplace(endpoint_, operation.bytes(),
                                           transport_.content(buffer.data()));
  }
  pending.reply = comm_.irecv(buffer, pending.target, reply_tag);
  send_data(pending, operation.data);
}

void ActiveMessageOrigin::send_data(PendingOperation& pending, ConstBytes data) {
  ActiveMessage& request = pending.request;
  const Segments& segments = pending.segments;
  if (segments.count() > 0 && !data.empty()) {
    const Bytes packed = pending.packed_data.emplace(endpoint_, request.header.bytes,
                                                     transport_.content(data.data()));
    for_each_packed(segments, [&](std::size_t at, Extent extent) {
      transport_.copy(extent.of(packed).data(), data.subspan(at, extent.bytes));
    });
    data = packed;
  }
  const auto send = [&](ConstBytes message, Tag tag) {
    pending.sends.push_back(comm_.isend(message, pending.target, tag));
  };
  if (request.holds_data()) transport_.copy(request.data().data(), data);
  send(request.message(), request_tag);
  if (segments.count() > 0) send(std::as_bytes(std::span(segments.at_target)), body_tag);
  if (!data.empty() && !request.holds_data()) send(data, body_tag);
}

void ActiveMessageOrigin::finish(std::optional<int> target, Finish where) {
  pending_.remove_if([&](PendingOperation& pending) {
    if (target && pending.target != target) return false;
    if (where == Finish::locally && pending.result.empty()) {
      comm_.wait_all(pending.sends);
      return false;
    }
    end(pending);
    return true;
  });
}

void ActiveMessageOrigin::end(PendingOperation& pending) {
  comm_.wait_all(pending.sends);
  comm_.wait(pending.reply);
  if (!pending.packed_result) return;
  const ConstBytes packed = *pending.packed_result;
  for_each_packed(pending.segments, [&](std::size_t at, Extent extent) {
    transport_.copy(pending.result.data() + at, extent.of(packed));
  });
}

}  // namespace shmsim::rma
