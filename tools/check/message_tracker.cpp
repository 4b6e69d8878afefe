#include "shmsim/tools/check/message_tracker.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace shmsim {

void MessageTracker::sent(int from, const Match& to, std::size_t bytes, EventNumber event) {
  ranks_[to.peer].unreceived.push_back(
      {{from, to.tag, to.context}, bytes, ranks_[from].calls_finished, event});
  if (ranks_[to.peer].calls_finished > ranks_[from].calls_finished) check_unreceived(to.peer);
}

void MessageTracker::received(int by, const Match& from) {
  std::list<Message>& unreceived = ranks_[by].unreceived;
  const auto oldest = std::ranges::find_if(unreceived, [&](const Message& message) {
    return message.from.peer == from.peer && message.from.tag == from.tag &&
           message.from.context == from.context;
  });
  if (oldest == unreceived.end()) {
    throw Fault(
        Fault::Kind::wrong_result, by,
        {{fmt::format("rank {} receives a message that rank {} has not sent", by, from.peer)}});
  }
  unreceived.erase(oldest);
}

void MessageTracker::finished_a_call(int rank) {
  ++ranks_[rank].calls_finished;
  check_unreceived(rank);
}

void MessageTracker::check_unreceived(int rank) const {
  for (const auto& [from, bytes, call, event] : ranks_[rank].unreceived) {
    if (call >= ranks_[rank].calls_finished) continue;
    // Attribute the fault to the sender only if it is still in the call that sent the message.
    throw Fault(
        Fault::Kind::unreceived, ranks_[from.peer].calls_finished == call ? from.peer : rank,
        {{fmt::format("rank {} sends {} bytes to rank {}", from.peer, bytes, rank), event},
         {fmt::format("rank {} leaves the call without them, so a later one may get them", rank)}});
  }
}

TrackedEndpoint::TrackedEndpoint(Endpoint& real, MessageTracker& tracker, ExecutionChecker& checker)
    : EndpointWrapper(real), tracker_(tracker), checker_(checker) {}

Request TrackedEndpoint::start_send(ConstBytes data, Match to, SendMode mode) {
  const EventNumber event = checker_.note(rank());
  tracker_.sent(rank(), to, data.size(), event);
  const Request request = EndpointWrapper::start_send(data, to, mode);
  if (request.transfer != nullptr) open_[request.transfer] = {false, to.context, event};
  return request;
}

Request TrackedEndpoint::start_receive(Bytes buffer, Match from) {
  const EventNumber event = checker_.note(rank());
  const Request request = EndpointWrapper::start_receive(buffer, from);
  open_[request.transfer] = {true, from.context, event};
  return request;
}

Status TrackedEndpoint::wait(Request& request) {
  checker_.note(rank());
  const auto entry = open_.extract(request.transfer);
  const Status status = EndpointWrapper::wait(request);
  if (entry && entry.mapped().receives) {
    tracker_.received(rank(), {status.source, status.tag, entry.mapped().context});
  }
  return status;
}

// Testing a completed request does not call the transport. So a poll is reported here, or an
// endless loop of such tests would not be seen as a livelock.
bool TrackedEndpoint::test(Request request) {
  checker_.performed({rank(), sim::MemoryOperation::Kind::poll});
  return EndpointWrapper::test(request);
}

void TrackedEndpoint::cancel(Request& request) {
  open_.erase(request.transfer);
  EndpointWrapper::cancel(request);
}

void TrackedEndpoint::finished_a_call() {
  if (!open_.empty()) {
    const auto& [transfer, first] =
        *std::ranges::min_element(open_, {}, [](const auto& entry) { return entry.second.event; });
    throw Fault(Fault::Kind::unreceived, rank(),
                {{fmt::format("rank {} starts a {}", rank(), first.receives ? "receive" : "send"),
                  first.event},
                 {"it leaves the call without waiting for that"}});
  }
  tracker_.finished_a_call(rank());
  checker_.finished_a_call();
}

}  // namespace shmsim
