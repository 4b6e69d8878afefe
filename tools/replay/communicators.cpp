#include "shmsim/tools/replay/communicators.hpp"

#include "shmsim/base/errors.hpp"

namespace shmsim {

ReplayComms::ReplayComms(Comm& world, const Recording& recorded)
    : world_(world), definitions_(recorded.definitions) {
  // MPI_COMM_SELF is the first communicator that holds only this rank. The search skips the world,
  // which also fits in a job of one rank.
  const recording::Definitions::Members alone{static_cast<std::uint64_t>(world.rank())};
  const auto& all = definitions_.comms;
  create(world,
         static_cast<std::uint32_t>(std::find(all.begin() + 1, all.end(), alone) - all.begin()));
  for (const std::uint32_t number : recorded.made_in_advance) create(world, number);
}

Comm& ReplayComms::find(std::uint32_t number) {
  const auto found = made_.find(number);
  if (found == made_.end()) {
    throw RunError("rank {} uses a communicator that it has not made", world_.rank());
  }
  return *found->second;
}

std::vector<int> ReplayComms::members_in(const Comm& parent, std::uint32_t number) const {
  std::vector<int> members;
  if (number >= definitions_.comms.size()) return members;
  for (const std::uint64_t rank : definitions_.comms[number]) {
    members.push_back(parent.group().member(static_cast<int>(rank)));
  }
  if (std::ranges::count(members, parent.rank()) == 0) members.clear();
  return members;
}

void ReplayComms::create(Comm& parent, std::uint32_t number) {
  if (auto comm = parent.create(members_in(parent, number))) made_[number] = std::move(comm);
}

void ReplayComms::make(const Act& act) {
  Comm& parent = (*this)[act.comm];
  switch (static_cast<Act::Making>(act.operation)) {
    case Act::Making::split: {
      const std::vector<int> members = members_in(parent, act.made);
      const auto key = std::ranges::find(members, parent.rank()) - members.begin();
      auto comm = parent.split(members.empty() ? -1 : members.front(), static_cast<int>(key));
      if (comm) made_[act.made] = std::move(comm);
      break;
    }
    case Act::Making::dup: made_[act.made] = parent.dup(); break;
    case Act::Making::create: create(parent, act.made); break;
    case Act::Making::among_members:
      if (act.made != recording::none) find(act.made).message_barrier();
      break;
    case Act::Making::started: break;
  }
}

}  // namespace shmsim
