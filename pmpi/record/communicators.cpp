// Making and freeing communicators.
#include "recorder.hpp"

namespace shmsim::pmpi {
namespace {

using Making = Act::Making;

void add_making(Recorder& recorder, Making making, MPI_Comm parent, MPI_Comm made) {
  Act act{.kind = Kind::make_comm,
          .comm = recorder.number(parent),
          .operation = static_cast<std::uint64_t>(making)};
  if (act.comm != none && made != MPI_COMM_NULL) {
    // What MPI_Comm_idup makes cannot be asked for its members yet.
    act.made = recorder.comms[made] = recorder.define(making == Making::started ? parent : made);
  }
  recorder.add(act);
}

/// Each of these calls has the parent first, and the result last.
constexpr auto make(Making making) {
  return after([=](Recorder& recorder, MPI_Comm parent, auto... rest) {
    add_making(recorder, making, parent, *last_of(rest...));
  });
}

void start_dup(Recorder& recorder, MPI_Comm parent, const MPI_Comm* made,
               MPI_Request* /*request*/) {
  add_making(recorder, Making::started, parent, *made);
}

constexpr auto let_go = [](Recorder& recorder, auto real, MPI_Comm* comm) {
  if (const auto known = recorder.comms.extract(*comm)) {
    recorder.add({.kind = Kind::free_comm, .comm = known.mapped()});
  }
  return real(comm);
};

}  // namespace

SHMSIM_RECORD(Comm_split, 4, make(Making::split))
SHMSIM_RECORD(Comm_split_type, 5, make(Making::split))
SHMSIM_RECORD(Cart_sub, 3, make(Making::split))
SHMSIM_RECORD(Comm_dup, 2, make(Making::dup))
SHMSIM_RECORD(Comm_dup_with_info, 3, make(Making::dup))
SHMSIM_RECORD(Comm_idup, 3, after(start_dup))
SHMSIM_RECORD(Comm_create, 3, make(Making::create))
SHMSIM_RECORD(Cart_create, 6, make(Making::create))
SHMSIM_RECORD(Graph_create, 6, make(Making::create))
SHMSIM_RECORD(Dist_graph_create, 9, make(Making::create))
SHMSIM_RECORD(Dist_graph_create_adjacent, 10, make(Making::create))
SHMSIM_RECORD(Comm_create_group, 4, make(Making::among_members))
SHMSIM_RECORD(Comm_free, 1, let_go)
SHMSIM_RECORD(Comm_disconnect, 1, let_go)

}  // namespace shmsim::pmpi
