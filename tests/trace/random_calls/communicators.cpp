#include "communicators.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>

#include "library_bugs.hpp"
#include "transfers.hpp"

namespace random_calls {
namespace {

constexpr int predefined_slots = 2;

using Callback = std::function<void()>;

int run_callback(MPI_Comm /*comm*/, int /*key*/, void* attribute, void* /*state*/) {
  (*std::unique_ptr<Callback>(static_cast<Callback*>(attribute)))();
  return MPI_SUCCESS;
}

void on_free(MPI_Comm comm, Callback callback) {
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_callback, &key, nullptr);
  MPI_Comm_set_attr(comm, key, new Callback(std::move(callback)));
  MPI_Comm_free_keyval(&key);
}

Communicator duplicate(Step& step, const Communicator& parent) {
  Call call = call_on(parent, Function::comm_dup);
  step.invoke(call);
  return {call.new_comm, parent.group, parent.remote_group};
}

/// `colour_of` and `key_of` take a rank of MPI_COMM_WORLD.
Communicator split(Step& step, const Communicator& parent, auto colour_of, auto key_of) {
  Call call = call_on(parent, Function::comm_split);
  const int colour = call.root = colour_of(step.world_rank());
  call.tag = key_of(step.world_rank());
  step.invoke(call);
  Communicator made{call.new_comm, parent.group, parent.remote_group};
  for (std::vector<int>* group : {&made.group, &made.remote_group}) {
    const std::vector<int> whole = *group;
    std::erase_if(*group, [&](int rank) { return colour_of(rank) != colour; });
    std::ranges::sort(*group, {},
                      [&](int rank) { return std::pair(key_of(rank), rank_in(whole, rank)); });
  }
  const bool left_out = colour == MPI_UNDEFINED || made.is_inter() != parent.is_inter();
  if (left_out != (made.handle == MPI_COMM_NULL)) step.fail(call, "the wrong ranks were left out");
  return made;
}

Communicator draw_split(Step& step, const Communicator& parent, Random random) {
  const bool keeps_all = bugs::inter_split_must_keep_all && parent.is_inter();
  const int colours = keeps_all ? 1 : 1 + random.below(3);
  const bool leaves_out = !keeps_all && random.one_in(3);
  const auto colour_of = [&](int rank) {
    Random its = random.fork(rank);
    return leaves_out && its.one_in(4) ? MPI_UNDEFINED : its.below(colours);
  };
  return split(step, parent, colour_of, [&](int rank) { return random.fork(rank, 0).below(8); });
}

/// Joins the first ranks of the world to the others.
Communicator draw_intercommunicator(Step& step, const Communicator& world, Random random) {
  const int boundary = 1 + random.below(world.group.size() - 1);
  const auto side_of = [&](int rank) { return rank < boundary ? 0 : 1; };
  Communicator side = split(step, world, side_of, std::identity());
  Communicator made{MPI_COMM_NULL, side.group, world.group};
  std::erase_if(made.remote_group, [&](int rank) { return rank_in(side.group, rank) >= 0; });
  MPI_Intercomm_create(side.handle, 0, world.handle, made.remote_group.front(), 0, &made.handle);
  MPI_Comm_set_errhandler(made.handle, MPI_ERRORS_RETURN);
  MPI_Comm_free(&side.handle);
  return made;
}

void free_communicator(Step& step, Communicator& comm, Random random) {
  if (comm.handle == MPI_COMM_NULL) return;
  if (random.one_in(2)) on_free(comm.handle, [&] { run_collective(step, comm, random); });
  Call call = call_on(comm, Function::comm_free);
  step.invoke(call);
  if (call.comm != MPI_COMM_NULL) step.fail(call, "the handle is not null");
  comm = {};
}

}  // namespace

Communicators::Communicators(int world_rank, int world_size) {
  slots_[0] = {MPI_COMM_WORLD, std::vector<int>(world_size)};
  std::iota(slots_[0].group.begin(), slots_[0].group.end(), 0);
  slots_[1] = {MPI_COMM_SELF, {world_rank}};
}

const Communicator& Communicators::draw(Random random) const {
  if (random.one_in(2)) return world();
  if (random.one_in(16)) return slots_[1];
  return slots_.at(predefined_slots + random.below(slots_.size() - predefined_slots));
}

const Communicator& Communicators::replace_one(Step& step, Random random) {
  Communicator& slot = slots_.at(predefined_slots + random.below(slots_.size() - predefined_slots));
  free_communicator(step, slot, random.fork(0));
  const Communicator& parent = draw(random.fork(1));
  if (random.one_in(5) && world().group.size() > 1) {
    slot = draw_intercommunicator(step, world(), random);
  } else if (parent.handle != MPI_COMM_NULL) {
    slot = random.one_in(3) ? duplicate(step, parent) : draw_split(step, parent, random);
  }
  return slot;
}

void Communicators::free_all(Step& step, Random random) {
  for (std::size_t i = predefined_slots; i < slots_.size(); ++i) {
    free_communicator(step, slots_.at(i), random.fork(i));
  }
}

void run_collective_in_finalize(Step& step, const Communicator& comm, Random random) {
  on_free(MPI_COMM_SELF, [&step, &comm, random] { run_collective(step, comm, random); });
}

}  // namespace random_calls
