// Sends, receives and probes.
#include "recorder.hpp"
#include "type_map.hpp"

namespace shmsim::pmpi {
namespace {

/// Empty if the peer is MPI_PROC_NULL.
using Message = std::optional<Action>;

Message message(Kind kind, std::uint64_t flags, std::uint32_t comm, const void* buffer,
                MPI_Count count, MPI_Datatype type, int peer, int tag) {
  if (peer == MPI_PROC_NULL) return std::nullopt;
  Action action = with_data({.kind = kind, .comm = comm, .flags = flags}, buffer, count, type);
  if (peer == MPI_ANY_SOURCE || tag == MPI_ANY_TAG) {
    action.flags |= Action::wildcard;
  } else {
    action.peer = peer;
    action.tag = tag;
  }
  return action;
}

void add_send(Recorder& recorder, std::uint64_t flags, const void* buffer, MPI_Count count,
              MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  const Message action =
      message(Kind::send, flags, recorder.number(comm), buffer, count, type, to, tag);
  if (action) recorder.add(*action);
}

void add_receive(Recorder& recorder, const void* buffer, MPI_Count count, MPI_Datatype type,
                 std::uint32_t comm, const MPI_Status& status) {
  if (status.MPI_SOURCE == MPI_PROC_NULL) return;
  recorder.add(
      matched(with_data({.kind = Kind::receive, .comm = comm}, buffer, count, type), status));
}

constexpr auto send(std::uint64_t flags = 0) {
  return after(
      [=](Recorder& recorder, auto... arguments) { add_send(recorder, flags, arguments...); });
}

/// When a request's transfer begins: at once, or at MPI_Start for a persistent request.
enum class Start : std::uint8_t { now, persistent };

constexpr auto request(Kind kind, Start start, std::uint64_t flags = 0) {
  return after([=](Recorder& recorder, const void* buffer, auto count, MPI_Datatype type, int peer,
                   int tag, MPI_Comm comm, MPI_Request* handle) {
    const Message action =
        message(kind, flags, recorder.number(comm), buffer, count, type, peer, tag);
    if (start == Start::now) return recorder.start({action}, *handle);
    recorder.prepare({{action}, recorder.number(comm)}, *handle);
  });
}

constexpr auto blocking_receive = [](Recorder& recorder, auto real, void* buffer, auto count,
                                     MPI_Datatype type, int from, int tag, MPI_Comm comm,
                                     MPI_Status* status) {
  status = recorder.statuses(status, 1);
  const int result = real(buffer, count, type, from, tag, comm, status);
  if (result == MPI_SUCCESS) {
    add_receive(recorder, buffer, count, type, recorder.number(comm), *status);
  }
  return result;
};

constexpr auto exchange = [](Recorder& recorder, auto real, const void* data, auto count,
                             MPI_Datatype type, int to, int tag, void* receive_buffer,
                             auto receive_count, MPI_Datatype receive_type, int from, int from_tag,
                             MPI_Comm comm, MPI_Status* status) {
  status = recorder.statuses(status, 1);
  const int result = real(data, count, type, to, tag, receive_buffer, receive_count, receive_type,
                          from, from_tag, comm, status);
  if (result != MPI_SUCCESS) return result;
  add_send(recorder, 0, data, count, type, to, tag, comm);
  add_receive(recorder, receive_buffer, receive_count, receive_type, recorder.number(comm),
              *status);
  return result;
};

constexpr auto replace = [](Recorder& recorder, auto real, void* buffer, auto count,
                            MPI_Datatype type, int to, int tag, int from, int from_tag,
                            MPI_Comm comm, MPI_Status* status) {
  status = recorder.statuses(status, 1);
  const int result =
      call_composite(real, buffer, count, type, to, tag, from, from_tag, comm, status);
  if (result != MPI_SUCCESS) return result;
  add_send(recorder, 0, buffer, count, type, to, tag, comm);
  add_receive(recorder, buffer, count, type, recorder.number(comm), *status);
  return result;
};

void add_started_exchange(Recorder& recorder, const void* data, MPI_Count count, MPI_Datatype type,
                          int to, int tag, const void* receive_buffer, MPI_Count receive_count,
                          MPI_Datatype receive_type, int from, int from_tag, MPI_Comm comm,
                          const MPI_Request* handle) {
  const std::uint32_t number = recorder.number(comm);
  Operation both{message(Kind::start_receive, 0, number, receive_buffer, receive_count,
                         receive_type, from, from_tag)};
#ifndef OPEN_MPI
  // MPICH leaves the status empty. So the receive is recorded as it was posted, and a replay
  // matches its wildcards anew.
  if (Message receive = std::exchange(both.action, {})) {
    receive->flags = 0;
    receive->peer = from == MPI_ANY_SOURCE ? none : from;
    receive->tag = from_tag == MPI_ANY_TAG ? none : from_tag;
    both.messages.push_back(*receive);
  }
#endif
  if (const Message sent = message(Kind::start_send, 0, number, data, count, type, to, tag)) {
    both.messages.push_back(*sent);
  }
  recorder.start(std::move(both), *handle);
}

constexpr auto start_replace = [](Recorder& recorder, auto real, void* buffer, auto count,
                                  MPI_Datatype type, int to, int tag, auto... rest) {
  const int result = call_composite(real, buffer, count, type, to, tag, rest...);
  if (result == MPI_SUCCESS)
    add_started_exchange(recorder, buffer, count, type, to, tag, buffer, count, type, rest...);
  return result;
};

// A probe records no action. In a replay, the receive that follows it does the waiting.

constexpr auto probe = after([](Recorder&, auto...) {});

constexpr auto try_probe = after([](Recorder& recorder, int, int, MPI_Comm, int* found, auto) {
  if (*found == 0) recorder.log().fail();
});

constexpr auto match = after([](Recorder& recorder, int, int, MPI_Comm comm, auto* handle, auto) {
  recorder.probed[*handle] = recorder.number(comm);
});

constexpr auto try_match =
    after([](Recorder& recorder, int, int, MPI_Comm comm, int* found, auto* handle, auto) {
      if (*found == 0) return recorder.log().fail();
      recorder.probed[*handle] = recorder.number(comm);
    });

std::uint32_t take_probed(Recorder& recorder, MPI_Message handle) {
  const auto probed = recorder.probed.extract(handle);
  return probed ? probed.mapped() : none;
}

constexpr auto receive_matched = [](Recorder& recorder, auto real, void* buffer, auto count,
                                    MPI_Datatype type, MPI_Message* handle, MPI_Status* status) {
  const std::uint32_t comm = take_probed(recorder, *handle);
  status = recorder.statuses(status, 1);
  const int result = real(buffer, count, type, handle, status);
  if (result == MPI_SUCCESS) add_receive(recorder, buffer, count, type, comm, *status);
  return result;
};

constexpr auto start_matched = [](Recorder& recorder, auto real, void* buffer, auto count,
                                  MPI_Datatype type, MPI_Message* handle, MPI_Request* started) {
  const int from = *handle == MPI_MESSAGE_NO_PROC ? MPI_PROC_NULL : MPI_ANY_SOURCE;
  const Message action = message(Kind::start_receive, 0, take_probed(recorder, *handle), buffer,
                                 count, type, from, MPI_ANY_TAG);
  const int result = real(buffer, count, type, handle, started);
  if (result == MPI_SUCCESS) recorder.start({action}, *started);
  return result;
};

}  // namespace

SHMSIM_RECORD_WITH_COUNTS(Send, 6, send())
SHMSIM_RECORD_WITH_COUNTS(Rsend, 6, send())
SHMSIM_RECORD_WITH_COUNTS(Ssend, 6, send(Action::synchronous))
SHMSIM_RECORD_WITH_COUNTS(Bsend, 6, send(Action::detached))
SHMSIM_RECORD_WITH_COUNTS(Isend, 7, request(Kind::start_send, Start::now))
SHMSIM_RECORD_WITH_COUNTS(Irsend, 7, request(Kind::start_send, Start::now))
SHMSIM_RECORD_WITH_COUNTS(Issend, 7, request(Kind::start_send, Start::now, Action::synchronous))
SHMSIM_RECORD_WITH_COUNTS(Ibsend, 7, request(Kind::start_send, Start::now, Action::detached))
SHMSIM_RECORD_WITH_COUNTS(Send_init, 7, request(Kind::start_send, Start::persistent))
SHMSIM_RECORD_WITH_COUNTS(Rsend_init, 7, request(Kind::start_send, Start::persistent))
SHMSIM_RECORD_WITH_COUNTS(Ssend_init, 7,
                          request(Kind::start_send, Start::persistent, Action::synchronous))
SHMSIM_RECORD_WITH_COUNTS(Bsend_init, 7,
                          request(Kind::start_send, Start::persistent, Action::detached))
SHMSIM_RECORD_WITH_COUNTS(Recv, 7, blocking_receive)
SHMSIM_RECORD_WITH_COUNTS(Irecv, 7, request(Kind::start_receive, Start::now))
SHMSIM_RECORD_WITH_COUNTS(Recv_init, 7, request(Kind::start_receive, Start::persistent))
SHMSIM_RECORD_WITH_COUNTS(Sendrecv, 12, exchange)
SHMSIM_RECORD_WITH_COUNTS(Sendrecv_replace, 9, replace)
SHMSIM_RECORD_WITH_COUNTS(Isendrecv, 12, after(add_started_exchange))
SHMSIM_RECORD_WITH_COUNTS(Isendrecv_replace, 9, start_replace)
SHMSIM_RECORD(Probe, 4, probe)
SHMSIM_RECORD(Iprobe, 5, try_probe)
SHMSIM_RECORD(Mprobe, 5, match)
SHMSIM_RECORD(Improbe, 6, try_match)
SHMSIM_RECORD_WITH_COUNTS(Mrecv, 5, receive_matched)
SHMSIM_RECORD_WITH_COUNTS(Imrecv, 5, start_matched)

}  // namespace shmsim::pmpi
