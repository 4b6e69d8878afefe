// Making and freeing communicators.
#include "comm_constructors.hpp"
#include "recorder.hpp"

namespace shmsim::pmpi {
namespace {

using Creation = Action::Creation;

void add_creation(Recorder& recorder, Creation creation, MPI_Comm parent, MPI_Comm made) {
  Action action{.kind = Kind::make_comm,
                .comm = recorder.number(parent),
                .operation = static_cast<std::uint64_t>(creation)};
  recorder.comms.erase(made);
  if (action.comm != none && made != MPI_COMM_NULL) {
    const bool has_parent = creation != Creation::create_group && creation != Creation::intercomm;
    // The result of MPI_Comm_idup cannot be queried yet, so use the parent's members.
    action.made = recorder.comms[made] = recorder.define(creation == Creation::idup ? parent : made,
                                                         has_parent ? action.comm : none);
    if (action.made == none) action.comm = none;
  }
  recorder.add(action);
}

template <std::size_t result_at>
constexpr auto make(Creation creation) {
  return after([=](Recorder& recorder, auto... arguments) {
    const auto all = std::tie(arguments...);
    add_creation(recorder, creation, std::get<0>(all), *std::get<result_at>(all));
  });
}

const std::uint32_t number_of_free = Recorder::add_function("MPI_Comm_free");
const std::uint32_t number_of_disconnect = Recorder::add_function("MPI_Comm_disconnect");

/// Makes the real call before recording its event. Calls from the attributes' delete callbacks,
/// such as a last barrier or the freeing of another communicator, are then recorded in the order in
/// which they take effect.
template <const std::uint32_t& function>
constexpr auto release = [](auto real, MPI_Comm* comm) {
  MPI_Comm handle = comm != nullptr ? *comm : MPI_COMM_NULL;
  const int result = real(comm);
  const auto forget = after([handle](Recorder& recorder) {
    if (const auto known = recorder.comms.extract(handle)) recorder.free_comm(known.mapped());
  });
  return intercept(function, forget, [result] { return result; });
};

}  // namespace

#define RECORD(name, arity, result, creation) \
  SHMSIM_RECORD(name, arity, make<result>(Creation::creation))

SHMSIM_FOR_EACH_COMM_CONSTRUCTOR(RECORD)
RECORD(Intercomm_create, 6, 5, intercomm)
SHMSIM_INTERPOSE(Comm_free, 1, release<number_of_free>)
SHMSIM_INTERPOSE(Comm_disconnect, 1, release<number_of_disconnect>)

}  // namespace shmsim::pmpi
