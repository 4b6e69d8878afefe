#include "recorder.hpp"

#include <numeric>

namespace shmsim::pmpi {
namespace {

std::vector<std::string>& functions() {
  static std::vector<std::string> names;
  return names;
}

const char* profile_of_this_mpi() {
#ifdef OPEN_MPI
  return OMPI_MAJOR_VERSION < 5 ? "openmpi-4.1" : "openmpi-5.0";
#else
  return "mpich-4";
#endif
}

}  // namespace

std::uint32_t Recorder::add_function(const char* name) {
  functions().emplace_back(name);
  return static_cast<std::uint32_t>(functions().size() - 1);
}

Recorder::Recorder(const char* directory)
    : journal_(directory, ask(PMPI_Comm_rank, MPI_COMM_WORLD)) {
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) comms[comm] = define(comm);
}

void Recorder::finish() {
  journal_.writer().finish(
      {.library = profile_of_this_mpi(), .functions = functions(), .comms = std::move(members_)},
      foreign_calls);
}

bool Recorder::add(const Act& act) {
  if (act.comm == none) {
    event().unrecorded = true;
    return false;
  }
  event().acts.push_back(act);
  return true;
}

std::uint32_t Recorder::number(MPI_Comm comm) const {
  if (comm == MPI_COMM_WORLD) return recording::world;
  const auto found = comms.find(comm);
  return found != comms.end() ? found->second : none;
}

std::uint32_t Recorder::define(MPI_Comm like) {
  auto job = ask<MPI_Group>(PMPI_Comm_group, MPI_COMM_WORLD);
  auto own = ask<MPI_Group>(PMPI_Comm_group, like);
  members_.push_back(ranks_in(job, own));
  PMPI_Group_free(&own);
  PMPI_Group_free(&job);
  return static_cast<std::uint32_t>(members_.size() - 1);
}

void Recorder::start(Act act, MPI_Request request) {
  act.request = ++requests_;
  if (add(act)) started_.emplace(request, act);
}

std::optional<Act> Recorder::take(MPI_Request request) {
  const auto found = started_.find(request);
  if (found == started_.end()) return std::nullopt;
  return started_.extract(found).mapped();
}

void Recorder::end(MPI_Request request, const MPI_Status& status) {
  std::optional<Act> act = take(request);
  if (!act) return;
  act->address = act->out_address = 0;
  if (act->kind == Kind::start_collective) {
    act->kind = Kind::end_collective;
  } else if (ask(PMPI_Test_cancelled, &status) != 0) {
    act->kind = Kind::cancel;
  } else if (act->kind == Kind::start_send) {
    act->kind = Kind::end_send;
  } else {
    act = matched(*act, status);
    act->kind = Kind::end_receive;
  }
  add(*act);
}

void Recorder::abandon(MPI_Request request) {
  persistent.erase(request);
  const std::optional<Act> act = take(request);
  if (act && act->kind == Kind::start_send) {
    add({.kind = Kind::end_send, .request = act->request, .flags = Act::detached});
  }
}

std::span<const MPI_Request> Recorder::remember(const MPI_Request* requests, int count) {
  remembered_.assign(requests, requests + std::max(count, 0));
  return remembered_;
}

MPI_Status* Recorder::statuses(MPI_Status* given, int count) {
  // Each MPI has one value for MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE.
  if (given != MPI_STATUS_IGNORE) return given;
  statuses_.resize(std::max(count, 1));
  return statuses_.data();
}

Act matched(Act receive, const MPI_Status& status) {
  receive.peer = status.MPI_SOURCE;
  receive.tag = status.MPI_TAG;
  receive.bytes = ask<MPI_Count>(PMPI_Get_elements_x, &status, MPI_BYTE);
  return receive;
}

std::vector<std::uint64_t> ranks_in(MPI_Group whole, MPI_Group part) {
  const int size = ask(PMPI_Group_size, part);
  std::vector<int> members(size);
  std::vector<int> ranks(size);
  std::iota(members.begin(), members.end(), 0);
  PMPI_Group_translate_ranks(part, size, members.data(), whole, ranks.data());
  return {ranks.begin(), ranks.end()};
}

}  // namespace shmsim::pmpi
