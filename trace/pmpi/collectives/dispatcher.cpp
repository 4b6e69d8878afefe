#include "dispatcher.hpp"

#include <sched.h>

#include "shmsim/algorithms/transport.hpp"

namespace shmsim::pmpi {
namespace {

/// Whether the node has more ranks than hardware threads for them.
bool is_oversubscribed(MPI_Comm node) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  REAL(Allreduce)(MPI_IN_PLACE, &allowed, int{sizeof(allowed)}, MPI_BYTE, MPI_BOR, node);
  return CPU_COUNT(&allowed) < ask(REAL(Comm_size), node);
}

}  // namespace

bool on_any_rank(MPI_Comm comm, bool own) {
  int any = own ? 1 : 0;
  REAL(Allreduce)(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, comm);
  return any != 0;
}

Dispatcher::Dispatcher(std::string_view name, JobLibrary library, Location location)
    : name_(name),
      library_(std::move(library)),
      node_(ask<MPI_Comm>(REAL(Comm_split_type), MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0,
                          MPI_INFO_NULL)),
      location_(location),
      oversubscribed_(is_oversubscribed(node_)) {}

void Dispatcher::add(MPI_Comm comm) {
  remove(comm);
  if (comm != MPI_COMM_NULL) candidates_[comm] = 0;
}

void Dispatcher::remove(MPI_Comm comm) {
  last_ = {};
  candidates_.erase(comm);
  attachments_.erase(comm);
}

Comm* Dispatcher::look_up(MPI_Comm comm) {
  if (const auto candidate = candidates_.find(comm); candidate != candidates_.end()) {
    consider(comm, ++candidate->second);
  }
  const auto found = attachments_.find(comm);
  if (found == attachments_.end()) return nullptr;
  last_ = {comm, found->second ? &found->second->comm() : nullptr};
  return last_.ours;
}

void Dispatcher::consider(MPI_Comm comm, int call) {
  if (call != 1 && call != calls_before_late_attachment) return;
  const bool eligible = is_eligible(comm);
  if (eligible && call == 1 && on_any_rank(comm, attachments_made_ >= immediate_attachments))
    return;
  candidates_.erase(comm);
  attachments_[comm] = eligible ? attach(comm) : nullptr;
}

bool Dispatcher::is_eligible(MPI_Comm comm) const {
  if (ask(REAL(Comm_size), comm) == 1 || ask(REAL(Comm_test_inter), comm) != 0) return false;
  auto members = ask<MPI_Group>(REAL(Comm_group), comm);
  auto neighbours = ask<MPI_Group>(REAL(Comm_group), node_);
  auto elsewhere = ask<MPI_Group>(REAL(Group_difference), members, neighbours);
  const bool is_within_node = ask(REAL(Group_size), elsewhere) == 0;
  for (MPI_Group* group : {&members, &neighbours, &elsewhere}) REAL(Group_free)(group);
  return is_within_node;
}

std::unique_ptr<Attachment> Dispatcher::attach(MPI_Comm comm) {
  const auto attached = std::ranges::count_if(
      attachments_, [](const auto& entry) { return entry.second != nullptr; });
  if (on_any_rank(comm, attached >= max_attachments)) return nullptr;
  ++attachments_made_;
  const auto exchange = [comm](ConstBytes own, Bytes all) {
    const int bytes = static_cast<int>(own.size());
    REAL(Allgather)(own.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, comm);
  };
  // Keep the real library progressing during waits. The awaited rank may be blocked on a send from
  // this rank that the library has not finished.
  const auto make_progress = [this](bool /*is_new_wait*/) {
    int found = 0;
    REAL(Iprobe)(MPI_ANY_SOURCE, MPI_ANY_TAG, node_, &found, MPI_STATUS_IGNORE);
  };
  const native::Job job{ask(REAL(Comm_rank), comm),
                        ask(REAL(Comm_size), comm),
                        location_,
                        oversubscribed_,
                        exchange,
                        make_progress};
  try {
    return std::make_unique<Attachment>(job, library_, library_.messaging_for(job.size));
  } catch (const NoSharedMemory& error) {
    if (job.rank == 0 && !std::exchange(has_explained_failure_, true)) {
      std::fprintf(stderr, "shmsim: left a communicator to MPI: %s\n", error.what());
    }
    return nullptr;
  }
}

void Dispatcher::summarise() {
  REAL(Allreduce)(MPI_IN_PLACE, calls_.data(), static_cast<int>(calls_.size() * 2), MPI_UINT64_T,
                  MPI_SUM, MPI_COMM_WORLD);
  if (ask(REAL(Comm_rank), MPI_COMM_WORLD) != 0) return;
  std::string text =
      fmt::format("shmsim: calls of all ranks, by the table of {}\n{:20} {:>12} {:>12}\n", name_,
                  "collective", "handled", "passed on");
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    const auto [handled, passed_on] = calls_[index];
    if (handled + passed_on == 0) continue;
    text += fmt::format("{:20} {:12} {:12}\n", collective_names[index], handled, passed_on);
  }
  for (const std::string& used : library_.plugins_used()) {
    text += fmt::format("from a plugin, rank 0 used {}\n", used);
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace shmsim::pmpi
