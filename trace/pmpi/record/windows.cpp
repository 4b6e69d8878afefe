// One-sided calls.
#include "recorder.hpp"
#include "type_map.hpp"

namespace shmsim::pmpi {
namespace {

using Access = Action::Access;
using Synchronisation = Action::Synchronisation;

void add_window(Recorder& recorder, Action action, MPI_Aint unit, MPI_Comm comm, MPI_Win window) {
  action.kind = Kind::make_window;
  action.comm = recorder.number(comm);
  if (action.comm != none) action.made = recorder.define(comm, action.comm);
  action.element_bytes = unit;
  recorder.windows[window] = action.made;
  recorder.add(action);
}

void create(Recorder& recorder, void* base, MPI_Aint bytes, MPI_Aint unit, MPI_Info /*info*/,
            MPI_Comm comm, const MPI_Win* window) {
  const Action memory{.bytes = static_cast<std::uint64_t>(bytes), .address = address_of(base)};
  add_window(recorder, memory, unit, comm, *window);
}

void allocate(Recorder& recorder, MPI_Aint bytes, MPI_Aint unit, MPI_Info /*info*/, MPI_Comm comm,
              void* /*base*/, const MPI_Win* window) {
  const Action memory{.bytes = static_cast<std::uint64_t>(bytes), .flags = Action::library_memory};
  add_window(recorder, memory, unit, comm, *window);
}

/// `none` for a dynamic window.
std::uint32_t number(const Recorder& recorder, MPI_Win window) {
  const auto found = recorder.windows.find(window);
  return found != recorder.windows.end() ? found->second : none;
}

constexpr auto free_window = [](Recorder& recorder, auto real, MPI_Win* window) {
  recorder.add({.kind = Kind::free_window, .comm = number(recorder, *window)});
  recorder.windows.erase(*window);
  return real(window);
};

/// The origin's buffer.
struct Origin {
  const void* buffer;
  MPI_Count count;
  MPI_Datatype type;
};

void add_access(Recorder& recorder, Access access, const Origin& origin, int target,
                MPI_Aint displacement, MPI_Count count, MPI_Datatype type, MPI_Win window) {
  if (target == MPI_PROC_NULL) return;
  const TypeMap at_origin = TypeMap::of(origin.count, origin.type);
  const TypeMap at_target = TypeMap::of(count, type);
  recorder.add({.kind = Kind::access,
                .comm = number(recorder, window),
                .peer = static_cast<std::uint32_t>(target),
                .bytes = at_target.bytes(),
                .address = at_origin.lowest_address(origin.buffer),
                .out_address = static_cast<std::uint64_t>(displacement),
                .operation = static_cast<std::uint64_t>(access),
                .layout = at_origin.layout(),
                .out_layout = at_target.layout()});
}

// The requests of MPI_Rput and similar calls are not tracked: the access completes with its epoch.

constexpr auto transfer(Access access) {
  return after([=](Recorder& recorder, const void* buffer, MPI_Count own_count,
                   MPI_Datatype own_type, int target, MPI_Aint at, MPI_Count count,
                   MPI_Datatype type, MPI_Win window, auto...) {
    add_access(recorder, access, {buffer, own_count, own_type}, target, at, count, type, window);
  });
}

constexpr auto accumulate =
    after([](Recorder& recorder, const void* buffer, MPI_Count own_count, MPI_Datatype own_type,
             int target, MPI_Aint at, MPI_Count count, MPI_Datatype type, MPI_Op, MPI_Win window,
             auto...) {
      add_access(recorder, Access::accumulate, {buffer, own_count, own_type}, target, at, count,
                 type, window);
    });

constexpr auto get_accumulate =
    after([](Recorder& recorder, const void*, MPI_Count, MPI_Datatype, void* result,
             MPI_Count own_count, MPI_Datatype own_type, int target, MPI_Aint at, MPI_Count count,
             MPI_Datatype type, MPI_Op, MPI_Win window, auto...) {
      add_access(recorder, Access::fetch_and_op, {result, own_count, own_type}, target, at, count,
                 type, window);
    });

constexpr auto fetch_and_op =
    after([](Recorder& recorder, const void*, void* result, MPI_Datatype type, int target,
             MPI_Aint at, MPI_Op, MPI_Win window) {
      add_access(recorder, Access::fetch_and_op, {result, 1, type}, target, at, 1, type, window);
    });

constexpr auto compare_and_swap = after([](Recorder& recorder, const void*, const void*,
                                           void* result, MPI_Datatype type, int target, MPI_Aint at,
                                           MPI_Win window) {
  add_access(recorder, Access::compare_and_swap, {result, 1, type}, target, at, 1, type, window);
});

void synchronise(Recorder& recorder, Synchronisation how, MPI_Win window,
                 std::optional<int> target = {}, std::uint64_t flags = 0) {
  if (target == MPI_PROC_NULL) return;
  recorder.add({.kind = Kind::synchronise,
                .comm = number(recorder, window),
                .peer = target ? static_cast<std::uint32_t>(*target) : none,
                .operation = static_cast<std::uint64_t>(how),
                .flags = flags});
}

/// The window comes last, after any assertion.
constexpr auto with_all(Synchronisation how) {
  return after(
      [=](Recorder& recorder, auto... all) { synchronise(recorder, how, last_of(all...)); });
}

constexpr auto with_one(Synchronisation how) {
  return after([=](Recorder& recorder, int target, MPI_Win window) {
    synchronise(recorder, how, window, target);
  });
}

constexpr auto with_group(Synchronisation how) {
  return after([=](Recorder& recorder, MPI_Group group, int, MPI_Win window) {
    MPI_Group all = MPI_GROUP_NULL;
    REAL(Win_get_group)(window, &all);
    recorder.event().peers = ranks_in(all, group);
    REAL(Group_free)(&all);
    synchronise(recorder, how, window);
  });
}

void lock(Recorder& recorder, int type, int target, int /*assertion*/, MPI_Win window) {
  const std::uint64_t flags = type == MPI_LOCK_EXCLUSIVE ? Action::exclusive : 0;
  synchronise(recorder, Synchronisation::lock, window, target, flags);
}

void test_window(Recorder& recorder, MPI_Win window, const int* done) {
  if (*done == 0) return recorder.log().fail();
  synchronise(recorder, Synchronisation::wait, window);
}

}  // namespace

SHMSIM_RECORD_WITH_COUNTS(Win_create, 6, after(create))
SHMSIM_RECORD_WITH_COUNTS(Win_allocate, 6, after(allocate))
SHMSIM_RECORD_WITH_COUNTS(Win_allocate_shared, 6, after(allocate))
SHMSIM_RECORD(Win_free, 1, free_window)
SHMSIM_RECORD_WITH_COUNTS(Put, 8, transfer(Access::put))
SHMSIM_RECORD_WITH_COUNTS(Rput, 9, transfer(Access::put))
SHMSIM_RECORD_WITH_COUNTS(Get, 8, transfer(Access::get))
SHMSIM_RECORD_WITH_COUNTS(Rget, 9, transfer(Access::get))
SHMSIM_RECORD_WITH_COUNTS(Accumulate, 9, accumulate)
SHMSIM_RECORD_WITH_COUNTS(Raccumulate, 10, accumulate)
SHMSIM_RECORD_WITH_COUNTS(Get_accumulate, 12, get_accumulate)
SHMSIM_RECORD_WITH_COUNTS(Rget_accumulate, 13, get_accumulate)
SHMSIM_RECORD(Fetch_and_op, 7, fetch_and_op)
SHMSIM_RECORD(Compare_and_swap, 7, compare_and_swap)
SHMSIM_RECORD(Win_fence, 2, with_all(Synchronisation::fence))
SHMSIM_RECORD(Win_lock, 4, after(lock))
SHMSIM_RECORD(Win_lock_all, 2, with_all(Synchronisation::lock))
SHMSIM_RECORD(Win_unlock, 2, with_one(Synchronisation::unlock))
SHMSIM_RECORD(Win_unlock_all, 1, with_all(Synchronisation::unlock))
SHMSIM_RECORD(Win_flush, 2, with_one(Synchronisation::flush))
SHMSIM_RECORD(Win_flush_all, 1, with_all(Synchronisation::flush))
SHMSIM_RECORD(Win_flush_local, 2, with_one(Synchronisation::flush_local))
SHMSIM_RECORD(Win_flush_local_all, 1, with_all(Synchronisation::flush_local))
SHMSIM_RECORD(Win_post, 3, with_group(Synchronisation::post))
SHMSIM_RECORD(Win_start, 3, with_group(Synchronisation::start))
SHMSIM_RECORD(Win_complete, 1, with_all(Synchronisation::complete))
SHMSIM_RECORD(Win_wait, 1, with_all(Synchronisation::wait))
SHMSIM_RECORD(Win_test, 2, after(test_window))

}  // namespace shmsim::pmpi
