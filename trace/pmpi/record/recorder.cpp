#include "recorder.hpp"

#include <array>
#include <numeric>

#include "real_library.hpp"
#include "shmsim/trace/recording/library_version.hpp"

namespace shmsim::pmpi {
namespace {

using Version = std::array<int, 3>;

/// The layout at the start of each Open MPI component, in version 2.1 of its MCA.
struct ComponentHeader {
  Version architecture;
  std::array<char, 16> project;
  Version project_version;
  std::array<char, 32> framework;
  Version framework_version;
  std::array<char, 64> name;
};

/// The PML that Open MPI has chosen for this job. Empty for another library.
std::string_view chosen_pml() {
  // Neither MPI nor MPI_T reports which PML was selected, so read Open MPI's internal variable.
  if (const auto* pml =
          static_cast<const ComponentHeader*>(optional_symbol("mca_pml_base_selected_component"))) {
    return pml->architecture == Version{2, 1, 0} ? pml->name.data() : "";
  }
  return {};
}

/// Never destroyed: another library's destructor may finalize MPI.
std::vector<std::string>& functions() {
  static auto* const names = new std::vector<std::string>;
  return *names;
}

}  // namespace

std::uint32_t Recorder::add_function(const char* name) {
  functions().emplace_back(name);
  return static_cast<std::uint32_t>(functions().size() - 1);
}

Recorder::Recorder(const std::filesystem::path& directory)
    : log_(directory, ask(REAL(Comm_rank), MPI_COMM_WORLD)) {
  const std::string version = library_version();
  definitions_.library = recording::nearest_profile(version, chosen_pml());
  definitions_.mpi = recording::name_and_version(version);
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) comms[comm] = define(comm, none);
}

void Recorder::finish(std::uint64_t threads) {
  definitions_.functions = functions();
  log_.writer().finish(std::move(definitions_),
                       {.foreign_calls = foreign_calls, .threads = threads});
}

bool Recorder::add(const Action& action) {
  if (action.comm == none) {
    event().unrecorded = true;
    return false;
  }
  event().actions.push_back(action);
  return true;
}

std::uint32_t Recorder::number(MPI_Comm comm) const {
  if (comm == MPI_COMM_WORLD) return recording::world;
  const auto found = comms.find(comm);
  return found != comms.end() ? found->second : none;
}

std::uint32_t Recorder::define(MPI_Comm like, std::uint32_t parent) {
  auto job = ask<MPI_Group>(REAL(Comm_group), MPI_COMM_WORLD);
  auto own = ask<MPI_Group>(REAL(Comm_group), like);
  definitions_.comms.push_back(ranks_in(job, own));
  definitions_.parents.push_back(parent);
  REAL(Group_free)(&own);
  REAL(Group_free)(&job);
  return static_cast<std::uint32_t>(definitions_.comms.size() - 1);
}

std::optional<Action> Recorder::begin(std::optional<Action> action) {
  if (!action) return std::nullopt;
  action->request = ++requests_;
  return add(*action) ? action : std::nullopt;
}

void Recorder::start(const Action& action, MPI_Request request) {
  if (const std::optional<Action> begun = begin(action)) started_.emplace(request, Started{begun});
}

void Recorder::start_exchange(const std::optional<Action>& send,
                              const std::optional<Action>& receive, MPI_Request request) {
  const std::optional<Action> receiving = begin(receive);
  started_.emplace(request, Started{begin(send), receiving});
}

Recorder::Started Recorder::take(MPI_Request request) {
  const auto entry = started_.extract(request);
  return entry ? entry.mapped() : Started{};
}

void Recorder::end(MPI_Request request, const MPI_Status& status) {
  auto [action, paired_receive] = take(request);
  if (paired_receive) {
    paired_receive->kind = Kind::end_receive;
    add(*paired_receive);
  }
  if (!action) return;
  action->address = action->out_address = 0;
  if (action->kind == Kind::start_collective) {
    action->kind = Kind::end_collective;
  } else if (ask(REAL(Test_cancelled), &status) != 0) {
    action->kind = Kind::cancel;
  } else if (action->kind == Kind::start_send) {
    action->kind = Kind::end_send;
  } else {
    action = matched(*action, status);
    action->kind = Kind::end_receive;
  }
  add(*action);
}

void Recorder::abandon(MPI_Request request) {
  persistent.erase(request);
  const auto found = started_.find(request);
  if (found == started_.end()) return;
  int is_complete = 0;
  MPI_Status status{};
  REAL(Request_get_status)(request, &is_complete, &status);
  const std::optional<Action> action = found->second.action;
  const bool sends = action && action->kind == Kind::start_send;
  // Only its status tells whether a receive was cancelled, and what a wildcard has matched.
  if (is_complete != 0 && !sends) return end(request, status);
  started_.erase(found);
  if (sends) add({.kind = Kind::end_send, .request = action->request, .flags = Action::detached});
  if (action && action->has(Action::wildcard)) event().unrecorded = true;
}

std::span<const MPI_Request> Recorder::remember(const MPI_Request* requests, int count) {
  remembered_.assign(requests, requests + std::max(count, 0));
  return remembered_;
}

MPI_Status* Recorder::statuses(MPI_Status* given, int count) {
  // In both Open MPI and MPICH, MPI_STATUS_IGNORE equals MPI_STATUSES_IGNORE.
  if (given != MPI_STATUS_IGNORE) return given;
  statuses_.resize(std::max(count, 1));
  return statuses_.data();
}

Action matched(Action receive, const MPI_Status& status) {
  receive.peer = status.MPI_SOURCE;
  receive.tag = status.MPI_TAG;
  receive.bytes = ask<MPI_Count>(REAL(Get_elements_x), &status, MPI_BYTE);
  return receive;
}

std::vector<std::uint64_t> ranks_in(MPI_Group whole, MPI_Group part) {
  const int size = ask(REAL(Group_size), part);
  std::vector<int> members(size);
  std::vector<int> ranks(size);
  std::iota(members.begin(), members.end(), 0);
  REAL(Group_translate_ranks)(part, size, members.data(), whole, ranks.data());
  return {ranks.begin(), ranks.end()};
}

}  // namespace shmsim::pmpi
