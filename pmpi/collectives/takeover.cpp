#include "takeover.hpp"

#include <sched.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"

namespace shmsim::pmpi {
namespace {

/// Whether the node has more ranks than hardware threads for them.
bool is_crowded(MPI_Comm node) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  PMPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof(allowed), MPI_BYTE, MPI_BOR, node);
  return CPU_COUNT(&allowed) < ask(PMPI_Comm_size, node);
}

}  // namespace

Takeover::Takeover(std::string_view library)
    : name_(library),
      library_(load_library(library)),
      node_(ask<MPI_Comm>(PMPI_Comm_split_type, MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0,
                          MPI_INFO_NULL)),
      crowded_(is_crowded(node_)) {
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, detach, &key_, this);
}

Comm* Takeover::look_up(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return nullptr;
  Attachment* attachment = nullptr;
  if (ask(PMPI_Comm_get_attr, comm, key_, static_cast<void*>(&attachment)) == 0) {
    attachment = attach(comm).release();
    PMPI_Comm_set_attr(comm, key_, attachment);
  }
  return attachment != nullptr ? &attachment->comm() : nullptr;
}

int Takeover::detach(MPI_Comm /*comm*/, int /*key*/, void* attachment, void* self) {
  static_cast<Takeover*>(self)->last_ = {};
  delete static_cast<Attachment*>(attachment);
  return MPI_SUCCESS;
}

bool Takeover::is_within_node(MPI_Comm comm) const {
  auto members = ask<MPI_Group>(PMPI_Comm_group, comm);
  auto neighbours = ask<MPI_Group>(PMPI_Comm_group, node_);
  auto elsewhere = ask<MPI_Group>(PMPI_Group_difference, members, neighbours);
  const bool within = ask(PMPI_Group_size, elsewhere) == 0;
  for (MPI_Group* group : {&members, &neighbours, &elsewhere}) PMPI_Group_free(group);
  return within;
}

std::unique_ptr<Attachment> Takeover::attach(MPI_Comm comm) {
  const int size = ask(PMPI_Comm_size, comm);
  if (size == 1 || ask(PMPI_Comm_test_inter, comm) != 0 || !is_within_node(comm)) return nullptr;
  const auto allgather = [comm](ConstBytes own, Bytes all) {
    const int bytes = static_cast<int>(own.size());
    PMPI_Allgather(own.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, comm);
  };
  // A rank that we wait for may itself wait for a send of ours that the library has yet to do.
  const auto make_progress = [this](bool /*is_new_wait*/) {
    int found = 0;
    PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, node_, &found, MPI_STATUS_IGNORE);
  };
  const native::Job job{
      ask(PMPI_Comm_rank, comm), size, location_, crowded_, getppid(), allgather, make_progress};
  try {
    return std::make_unique<Attachment>(job, library_);
  } catch (const RunError& error) {
    if (job.rank == 0) {
      std::fprintf(stderr, "shmsim: left a communicator to MPI: %s\n", error.what());
    }
    return nullptr;
  }
}

void Takeover::summarise(bool asked) {
  PMPI_Allreduce(MPI_IN_PLACE, calls_.data(), static_cast<int>(calls_.size() * 2), MPI_UINT64_T,
                 MPI_SUM, MPI_COMM_WORLD);
  if (!asked) return;
  std::string text =
      fmt::format("shmsim: calls of all ranks, by the table of {}\n{:14} {:>12} {:>12}\n", name_,
                  "collective", "handled", "passed on");
  for (std::size_t index = 0; index < calls_.size(); ++index) {
    const auto [handled, passed_on] = calls_[index];
    if (handled + passed_on == 0) continue;
    text += fmt::format("{:14} {:12} {:12}\n", collective_names[index], handled, passed_on);
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace shmsim::pmpi
