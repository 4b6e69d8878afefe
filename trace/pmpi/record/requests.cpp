// Starting, testing and waiting for requests. A wait is a test without a flag.
#include "recorder.hpp"

namespace shmsim::pmpi {
namespace {

/// Records a call that may complete some of the requests. `call(statuses)` makes the real call.
/// `ended()` then returns how many completed, or a negative number for a failed poll. `positions`
/// holds their indices. If it is null, they are the first requests.
int complete(Recorder& recorder, int count, const MPI_Request* requests, const int* positions,
             MPI_Status* statuses, auto call, auto ended) {
  const std::span<const MPI_Request> before = recorder.remember(requests, count);
  statuses = recorder.statuses(statuses, count);
  const int result = call(statuses);
  if (result != MPI_SUCCESS) return result;
  const int total = ended();
  if (total < 0) recorder.log().fail();
  for (int index = 0; index < total; ++index) {
    recorder.end(before[positions != nullptr ? positions[index] : index], statuses[index]);
  }
  return result;
}

constexpr int failed = -1;

constexpr auto wait = [](Recorder& recorder, auto real, MPI_Request* request, MPI_Status* given) {
  const auto call = [&](MPI_Status* status) { return real(request, status); };
  return complete(recorder, 1, request, nullptr, given, call, [] { return 1; });
};

constexpr auto test = [](Recorder& recorder, auto real, MPI_Request* request, int* done,
                         MPI_Status* given) {
  const auto call = [&](MPI_Status* status) { return real(request, done, status); };
  return complete(recorder, 1, request, nullptr, given, call, [&] { return *done ? 1 : failed; });
};

constexpr auto wait_all = [](Recorder& recorder, auto real, int count, MPI_Request* requests,
                             MPI_Status* given) {
  const auto call = [&](MPI_Status* statuses) { return real(count, requests, statuses); };
  return complete(recorder, count, requests, nullptr, given, call, [&] { return count; });
};

constexpr auto test_all = [](Recorder& recorder, auto real, int count, MPI_Request* requests,
                             int* done, MPI_Status* given) {
  const auto call = [&](MPI_Status* statuses) { return real(count, requests, done, statuses); };
  const auto ended = [&] { return *done ? count : failed; };
  return complete(recorder, count, requests, nullptr, given, call, ended);
};

constexpr auto wait_any = [](Recorder& recorder, auto real, int count, MPI_Request* requests,
                             int* position, MPI_Status* given) {
  const auto call = [&](MPI_Status* status) { return real(count, requests, position, status); };
  const auto ended = [&] { return *position == MPI_UNDEFINED ? 0 : 1; };
  return complete(recorder, count, requests, position, given, call, ended);
};

constexpr auto test_any = [](Recorder& recorder, auto real, int count, MPI_Request* requests,
                             int* position, int* done, MPI_Status* given) {
  const auto call = [&](MPI_Status* status) {
    return real(count, requests, position, done, status);
  };
  const auto ended = [&] { return *position == MPI_UNDEFINED ? failed : 1; };
  return complete(recorder, count, requests, position, given, call, ended);
};

constexpr auto some = [](Recorder& recorder, auto real, int count, MPI_Request* requests,
                         int* total, int* positions, MPI_Status* given) {
  const auto call = [&](MPI_Status* all) { return real(count, requests, total, positions, all); };
  const auto ended = [&] { return *total == MPI_UNDEFINED || *total == 0 ? failed : *total; };
  return complete(recorder, count, requests, positions, given, call, ended);
};

constexpr auto peek = after([](Recorder& recorder, MPI_Request, int* done, MPI_Status*) {
  if (*done == 0) recorder.log().fail();
});

void start_all(Recorder& recorder, int count, const MPI_Request* requests) {
  for (MPI_Request request : std::span(requests, count)) recorder.start_prepared(request);
}

void start(Recorder& recorder, const MPI_Request* request) {
  recorder.start_prepared(*request);
}

constexpr auto abandon = [](Recorder& recorder, auto real, MPI_Request* request) {
  recorder.abandon(*request);
  return real(request);
};

}  // namespace

SHMSIM_RECORD(Wait, 2, wait)
SHMSIM_RECORD(Test, 3, test)
SHMSIM_RECORD(Waitall, 3, wait_all)
SHMSIM_RECORD(Testall, 4, test_all)
SHMSIM_RECORD(Waitany, 4, wait_any)
SHMSIM_RECORD(Testany, 5, test_any)
SHMSIM_RECORD(Waitsome, 5, some)
SHMSIM_RECORD(Testsome, 5, some)
SHMSIM_RECORD(Request_get_status, 3, peek)
SHMSIM_RECORD(Start, 1, after(start))
SHMSIM_RECORD(Startall, 2, after(start_all))
SHMSIM_RECORD(Request_free, 1, abandon)

}  // namespace shmsim::pmpi
