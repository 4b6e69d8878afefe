#include "recorder.hpp"

#include <array>
#include <numeric>

#include "real_library.hpp"
#include "shmsim/trace/recording/library_version.hpp"
#include "threads.hpp"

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

/// The ranks in MPI_COMM_WORLD of the group that `group_of` gives.
std::vector<std::uint64_t> ranks_in_job(int (*group_of)(MPI_Comm, MPI_Group*), MPI_Comm comm) {
  auto job = ask<MPI_Group>(REAL(Comm_group), MPI_COMM_WORLD);
  auto group = ask<MPI_Group>(group_of, comm);
  std::vector<std::uint64_t> ranks = ranks_in(job, group);
  REAL(Group_free)(&group);
  REAL(Group_free)(&job);
  return ranks;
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
    : log_(directory, ask(REAL(Comm_rank), MPI_COMM_WORLD), read_other_threads) {
  const std::string version = library_version();
  definitions_.library = recording::nearest_profile(version, chosen_pml());
  definitions_.mpi = recording::name_and_version(version);
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) comms[comm] = define(comm, none);
}

void Recorder::finish(std::uint64_t threads) {
  definitions_.functions = functions();
  log_.writer().finish(std::move(definitions_),
                       {.foreign_calls = foreign_calls,
                        .threads = threads,
                        .cache_bytes = recording::MissCounter::cache_bytes()});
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
  const auto number = static_cast<std::uint32_t>(definitions_.comms.size());
  std::vector<std::uint64_t> members = ranks_in_job(REAL(Comm_group), like);
  if (ask(REAL(Comm_test_inter), like) != 0) {
    std::vector<std::uint64_t> others = ranks_in_job(REAL(Comm_remote_group), like);
    if (std::ranges::max(others) >= definitions_.comms[recording::world].size()) return none;
    // Both groups must list the two in the same order.
    if (others.front() < members.front()) std::swap(members, others);
    definitions_.intercomms[number] = members.size();
    members.insert(members.end(), others.begin(), others.end());
  }
  definitions_.comms.push_back(std::move(members));
  definitions_.parents.push_back(parent);
  return number;
}

void Recorder::free_comm(std::uint32_t comm) {
  if (persistent_requests_.contains(comm) && comm != none) {
    freed_in_use_.insert(comm);
  } else {
    add({.kind = Kind::free_comm, .comm = comm});
  }
}

bool Recorder::begin(Action& action) {
  action.request = ++requests_;
  return add(action);
}

void Recorder::start(Operation operation, MPI_Request request) {
  if (operation.action && !begin(*operation.action)) return;
  for (Action& message : operation.messages) {
    if (!begin(message)) return;
  }
  if (operation.action || !operation.messages.empty()) {
    started_.emplace(request, std::move(operation));
  }
}

void Recorder::exchange(std::vector<Action> messages) {
  for (Action& message : messages) begin(message);
  end_messages(messages);
}

void Recorder::prepare(PersistentOperation operation, MPI_Request request) {
  forget_prepared(request);
  ++persistent_requests_[operation.comm];
  prepared_[request] = std::move(operation);
}

void Recorder::start_prepared(MPI_Request request) {
  const auto found = prepared_.find(request);
  if (found == prepared_.end()) {
    event().unrecorded = true;  // Such as a partitioned message.
    return;
  }
  const PersistentOperation& operation = found->second;
  if (operation.action && operation.action->has(Action::blocks_vary)) {
    // An event holds the blocks of only one collective.
    const auto varies = [](const Action& action) { return action.has(Action::blocks_vary); };
    if (std::ranges::any_of(event().actions, varies)) log_.split();
    event().in_blocks = operation.in_blocks;
    event().out_blocks = operation.out_blocks;
  }
  start(operation, request);
}

void Recorder::forget_prepared(MPI_Request request) {
  const auto entry = prepared_.extract(request);
  if (!entry) return;
  const std::uint32_t comm = entry.mapped().comm;
  if (--persistent_requests_[comm] > 0) return;
  persistent_requests_.erase(comm);
  if (freed_in_use_.erase(comm) > 0) free_comm(comm);
}

void Recorder::end(Action action, Kind kind) {
  action.kind = kind;
  action.address = action.out_address = 0;
  action.layout = action.out_layout = {};
  add(action);
}

void Recorder::end_messages(const std::vector<Action>& messages) {
  for (const Action& message : messages) {
    end(message, message.kind == Kind::start_send ? Kind::end_send : Kind::end_receive);
  }
}

void Recorder::end(MPI_Request request, const MPI_Status& status) {
  const auto entry = started_.extract(request);
  if (!entry) return;
  const auto& [action, messages] = entry.mapped();
  end_messages(messages);
  if (!action) return;
  if (action->kind == Kind::start_collective) {
    end(*action, Kind::end_collective);
  } else if (ask(REAL(Test_cancelled), &status) != 0) {
    end(*action, Kind::cancel);
  } else if (action->kind == Kind::start_send) {
    end(*action, Kind::end_send);
  } else {
    end(matched(*action, status), Kind::end_receive);
  }
}

void Recorder::abandon(MPI_Request request) {
  forget_prepared(request);
  const auto found = started_.find(request);
  if (found == started_.end()) return;
  int is_complete = 0;
  MPI_Status status{};
  REAL(Request_get_status)(request, &is_complete, &status);
  auto& [action, messages] = found->second;
  // Only its status tells whether a receive was cancelled, and what a wildcard has matched.
  if (is_complete != 0 && (!action || action->kind != Kind::start_send)) {
    return end(request, status);
  }
  if (action) messages.push_back(*action);
  for (const Action& message : messages) {
    if (message.has(Action::wildcard)) event().unrecorded = true;
    if (message.kind != Kind::start_send) continue;
    add({.kind = Kind::end_send, .request = message.request, .flags = Action::detached});
  }
  started_.erase(found);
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
