#include "transfers.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <map>
#include <numeric>

#include "library_bugs.hpp"

namespace random_calls {

using enum Function;

/// Who sends what to whom in a collective that only moves data.
struct Transfer::Pattern {
  enum class Root { none, sends, receives };
  Root root;
  bool sends_to_each;       // The send buffer has a block for each peer.
  bool receives_from_each;  // The receive buffer has one too.
  Layout layout;
};

namespace {

const std::map<Function, Function> blocking_forms{
    {ibarrier, barrier},     {ibcast, bcast},         {igather, gather}, {iscatter, scatter},
    {iallgather, allgather}, {ialltoallv, alltoallv}, {ireduce, reduce}, {iallreduce, allreduce}};

}  // namespace

void run_collective(Step& step, const Communicator& comm, Random shared) {
  if (comm.handle == MPI_COMM_NULL) return;
  Function function = shared.pick(step.options().collectives);
  // Intercommunicators have no scans.
  if (comm.is_inter() && (function == scan || function == exscan)) function = barrier;
  Transfer transfer(step, comm, function, shared);
  transfer.start();
  transfer.finish();
}

Function draw_nonblocking_collective(Random shared) {
  return shared.pick(blocking_forms).first;
}

Transfer::Transfer(Step& step, const Communicator& comm, Function function, Random shared)
    : step_(step),
      comm_(comm),
      shared_(shared),
      call_(call_on(comm, function)),
      blocking_(blocking_forms.contains(function) ? blocking_forms.at(function) : function),
      in_place_(shared_.one_in(3) && step.options().in_place && !comm.is_inter()) {
  call_.avoids_fortran = bugs::fortran_alltoallw_uses_local_size && function == alltoallw &&
                         comm.peers().size() != comm.group.size();
  if (bugs::ialltoallv_fails_in_place && function == ialltoallv) in_place_ = false;
  using Root = Pattern::Root;
  using enum Layout;
  switch (blocking_) {
    case barrier: break;
    case bcast: plan_movement({Root::sends, false, false, consecutive}); break;
    case gather: plan_movement({Root::receives, false, true, consecutive}); break;
    case gatherv: plan_movement({Root::receives, false, true, displaced}); break;
    case scatter: plan_movement({Root::sends, true, false, consecutive}); break;
    case scatterv: plan_movement({Root::sends, true, false, displaced}); break;
    case allgather: plan_movement({Root::none, false, true, consecutive}); break;
    case allgatherv: plan_movement({Root::none, false, true, displaced}); break;
    case alltoall: plan_movement({Root::none, true, true, consecutive}); break;
    case alltoallv: plan_movement({Root::none, true, true, displaced}); break;
    case alltoallw: plan_movement({Root::none, true, true, typed}); break;
    case isend:
    case irecv:
    case recv: plan_message(); break;
    default: plan_reduction();
  }
}

void Transfer::start() {
  step_.invoke(call_);
}

void Transfer::finish() {
  if (call_.request != MPI_REQUEST_NULL) step_.wait(call_);
  if (send_) step_.check(call_, "send", *send_);
  if (receive_) step_.check(call_, "receive", *receive_);
}

void Transfer::draw_root() {
  std::vector<int> all = comm_.group;
  all.insert(all.end(), comm_.remote_group.begin(), comm_.remote_group.end());
  std::ranges::sort(all);
  root_ = shared_.pick(all);
  if (bugs::inter_ibcast_needs_root_0 && call_.function == ibcast && comm_.is_inter()) {
    root_ = (rank_in(comm_.group, root_) >= 0 ? comm_.group : comm_.remote_group).front();
  }
  call_.root = rank_in(comm_.peers(), root_);
  if (call_.root < 0) call_.root = root_ == step_.world_rank() ? MPI_ROOT : MPI_PROC_NULL;
}

void Transfer::draw_size(const Element& element, int blocks) {
  // A buffer of many blocks gets at most four times the limit of one.
  int most = std::max(step_.options().max_bytes / std::max(blocks / 4, 1) / element.extent, 1);
  const bool may_have_gaps = call_.op == MPI_OP_NULL || element.size() != element.extent;
  if (const auto bytes = bugs::longest_message_with_gaps(element.size()); bytes && may_have_gaps) {
    most = std::clamp(*bytes / blocks / element.size(), 1, most);
  }
  length_ = shared_.log_uniform(most);
  // Thresholds lie at powers of two.
  if (shared_.one_in(4)) length_ = static_cast<int>(std::bit_floor(unsigned(length_)));
  granule_ = std::min(shared_.pick({1, 2, 4, 12, length_}), length_);
  length_ -= length_ % granule_;
  if (shared_.one_in(16)) length_ = 0;
}

int Transfer::uneven_length(Random random) const {
  return random.one_in(5) ? 0 : random.below(length_ / granule_ + 1) * granule_;
}

void Transfer::make_buffer(std::optional<Buffer>& buffer, BufferArguments& arguments,
                           BufferPlan plan) {
  plan.granule = granule_;
  arguments = buffer.emplace(plan, Random(step_.own().bits())).arguments();
}

BufferPlan Transfer::movement_plan(const Element& element, std::vector<int> lengths,
                                   Layout layout) {
  BufferPlan plan{element, std::move(lengths), layout};
  if (step_.options().differing_types) {
    plan.types = Random(step_.own().bits());
    plan.bottom = step_.own().one_in(8);
    if (call_.function == alltoall &&
        bugs::alltoall_needs_one_type(comm_.group.size(), length_ * element.size())) {
      plan.types = shared_.fork(-2, step_.world_rank());
      plan.bottom = false;
    }
    if (bugs::allgatherv_mixes_up_types && blocking_ == allgatherv) {
      plan.type_size = draw_type_size(granule_, shared_.fork(-2, step_.world_rank()));
    }
    if (comm_.is_inter() && bugs::inter_needs_one_type_size(call_.function)) {
      plan.type_size = draw_type_size(granule_, shared_.fork(-2));
    }
  } else if (layout != Layout::typed) {
    plan.types = shared_.fork(0);
  }
  return plan;
}

int Transfer::block_length(const Pattern& pattern, int from, int to) const {
  if (pattern.layout == Layout::consecutive) return length_;
  if (!pattern.sends_to_each) return uneven_length(shared_.fork(from));
  // In place, two ranks exchange blocks of equal length.
  if (in_place_ && from > to) std::swap(from, to);
  return uneven_length(shared_.fork(from, to));
}

/// The ranks for which a buffer has a block.
std::vector<int> Transfer::partners(bool each) const {
  return each ? comm_.peers() : std::vector{root_};
}

void Transfer::make_movement_buffers(const Pattern& pattern, const Element& element) {
  const int me = step_.world_rank();
  std::vector<int> sent = partners(pattern.sends_to_each);
  std::vector<int> received = partners(pattern.receives_from_each);
  for (int& block : sent) block = block_length(pattern, me, block);
  for (int& block : received) block = block_length(pattern, block, me);
  const auto layout_if = [&](bool each) { return each ? pattern.layout : Layout::consecutive; };
  BufferPlan receive_plan = movement_plan(element, received, layout_if(pattern.receives_from_each));
  const int received_bytes = std::reduce(received.begin(), received.end()) * element.size();
  if (blocking_ == allgatherv && !comm_.is_inter() &&
      bugs::allgatherv_needs_one_receive_type(received_bytes)) {
    receive_plan.types = shared_.fork(0);
  }
  make_buffer(receive_, call_.receive, receive_plan);
  if (blocking_ == bcast) return;
  make_buffer(send_, call_.send, movement_plan(element, sent, layout_if(pattern.sends_to_each)));
}

Values Transfer::block_values(const Pattern& pattern, const Element& element, int from,
                              int to) const {
  return draw_values(element, block_length(pattern, from, to),
                     shared_.fork(from, pattern.sends_to_each ? to : 0, 0));
}

/// In place, they start in the receive buffer.
void Transfer::fill_outgoing_blocks(const Pattern& pattern, const Element& element, bool in_place) {
  const int me = step_.world_rank();
  for (int block = 0; const int to : partners(pattern.sends_to_each)) {
    const int position = in_place && !pattern.sends_to_each ? rank_in(comm_.group, me) : block++;
    (in_place ? receive_ : send_)->fill(position, block_values(pattern, element, me, to));
  }
}

void Transfer::plan_movement(const Pattern& pattern) {
  using Root = Pattern::Root;
  const int me = step_.world_rank();
  const Element& element = draw_element(shared_);
  if (pattern.root != Root::none) draw_root();
  const auto ranks = static_cast<int>(comm_.group.size() + comm_.remote_group.size());
  draw_size(element, blocking_ == bcast ? 1 : ranks);
  make_movement_buffers(pattern, element);

  const bool is_root = me == root_;
  const bool faces_root = pattern.root == Root::none || call_.root >= 0;
  const bool sends = pattern.root == Root::sends ? is_root : faces_root;
  const bool receives = pattern.root == Root::receives ? is_root : faces_root;
  if (blocking_ == bcast) {
    if (is_root) receive_->fill(0, block_values(pattern, element, me, me));
    if (receives) receive_->expect(0, block_values(pattern, element, root_, me));
    return;
  }
  // MPI_IN_PLACE replaces a scatter's receive buffer, and any other call's send buffer.
  const bool in_place = in_place_ && sends && receives;
  const bool receives_in_place = in_place && pattern.root == Root::sends;
  const bool sends_in_place = in_place && !receives_in_place;
  if (sends) fill_outgoing_blocks(pattern, element, sends_in_place);
  if (!sends || sends_in_place) ignore(call_.send, in_place);
  if (!receives || receives_in_place) return ignore(call_.receive, in_place);
  for (int block = 0; const int from : partners(pattern.receives_from_each)) {
    receive_->expect(block++, block_values(pattern, element, from, me));
  }
}

/// How much of the result each rank of the group gets from a reduce-scatter.
std::vector<int> Transfer::draw_shares(int total, const std::vector<int>& group) const {
  const auto ranks = static_cast<int>(group.size());
  Random random = shared_.fork(group.front());
  std::vector<int> shares(ranks, total / ranks);
  if (blocking_ == reduce_scatter_block || random.one_in(3)) return shares;
  for (int& share : shares) {
    const int moved =
        std::min(share, random.one_in(3) ? share : uneven_length(Random(random.bits())));
    share -= moved;
    shares[random.below(ranks)] += moved;
  }
  return shares;
}

bool Transfer::fails_in_place(int bytes, const std::vector<int>& shares) const {
  if (call_.function == reduce)
    return bugs::reduce_in_place_needs_root_0 && call_.root != 0 && bytes > 2048;
  return blocking_ == reduce_scatter && bugs::reduce_scatter_in_place_overlaps(bytes) &&
         std::ranges::max(shares) > length_;
}

Values Transfer::operand_of(const Operation& operation, const std::vector<int>& group, int rank,
                            int length) const {
  return operation.draw_operand(length, rank, static_cast<int>(group.size()),
                                shared_.fork(group[rank], 0, 0));
}

/// The whole vector that this rank's result comes from.
Values Transfer::result_of(const Operation& operation, int length) const {
  const int rank = rank_in(comm_.group, step_.world_rank());
  auto operands = static_cast<int>(comm_.peers().size());
  if (blocking_ == scan) operands = rank + 1;
  if (blocking_ == exscan) operands = rank;
  Values result = operand_of(operation, comm_.peers(), 0, length);
  for (int i = 1; i < operands; ++i)
    operation.accumulate(result, operand_of(operation, comm_.peers(), i, length));
  return result;
}

void Transfer::plan_reduction() {
  const int me = step_.world_rank();
  const int rank = rank_in(comm_.group, me);
  const Operation operation = Operation::draw(shared_, step_.options().noncommutative);
  const Element& element = operation.element();
  call_.op = operation.handle();
  call_.description += " with " + operation.name();
  if (blocking_ == reduce) draw_root();
  const bool scatters = blocking_ == reduce_scatter || blocking_ == reduce_scatter_block;
  // Both groups of an intercommunicator scatter a vector of the same length.
  const auto blocks =
      static_cast<int>(scatters ? std::lcm(comm_.group.size(), comm_.peers().size()) : 1);
  draw_size(element, blocks);
  const int total = length_ * blocks;
  const std::vector<int> shares = scatters ? draw_shares(total, comm_.group) : std::vector{total};
  const int share = shares[scatters ? rank : 0];
  const int first = std::reduce(shares.begin(), shares.begin() + (scatters ? rank : 0));

  const bool sends = blocking_ != reduce || call_.root >= 0;
  const bool receives = blocking_ != reduce || me == root_;
  const bool in_place = in_place_ && receives && !fails_in_place(total * element.size(), shares);
  // All ranks pass the same type, and only a user's operation takes a derived one.
  BufferPlan plan{element, {total}};
  if (!operation.is_predefined()) plan.types = shared_.fork(0, 0);
  plan.limits = {
      .starts_at_zero = bugs::ignores_true_lower_bound(call_.function),
      .never_resized = bugs::reduce_scatter_ignores_resizing && scatters && !operation.commutes()};
  make_buffer(send_, call_.send, plan);
  if (!in_place) plan.lengths = {share};
  make_buffer(receive_, call_.receive, plan);
  const int per_item = type_map_of(call_.receive.type).elements();
  call_.receive.count = share / per_item;
  call_.receive.counts.clear();
  for (const int each : shares) call_.receive.counts.push_back(each / per_item);

  (in_place ? receive_ : send_)->fill(0, operand_of(operation, comm_.group, rank, total));
  if (blocking_ == exscan && rank == 0) {
    if (!in_place) receive_->leave_undefined(0, 0);
  } else if (receives) {
    receive_->expect(0, result_of(operation, total), first, share);
    receive_->leave_undefined(0, share);
  }
  if (in_place) call_.send.address = MPI_IN_PLACE;
  if (!sends && !bugs::inter_reduce_checks_ignored_buffer) ignore_address(call_.send);
  if (!receives) ignore_address(call_.receive);
}

/// Each rank sends to the one that is a drawn distance further on in its group.
void Transfer::plan_message() {
  const auto ranks = static_cast<int>(comm_.group.size());
  const int rank = rank_in(comm_.group, step_.world_rank());
  const int distance = shared_.below(ranks);
  const Element& element = draw_element(shared_);
  draw_size(element, 1);
  call_.tag = shared_.below(32768);
  const auto values_from = [&](int sender) {
    return draw_values(element, length_, shared_.fork(comm_.group[sender]));
  };
  const BufferPlan plan = movement_plan(element, {length_}, Layout::consecutive);
  if (blocking_ == isend) {
    call_.root = (rank + distance) % ranks;
    make_buffer(send_, call_.send, plan);
    send_->fill(0, values_from(rank));
    return;
  }
  call_.root = (rank + ranks - distance) % ranks;
  make_buffer(receive_, call_.receive, plan);
  receive_->expect(0, values_from(call_.root));
  // Messages from one rank do not overtake, so this cannot match that of a later step.
  if (step_.own().one_in(2)) call_.tag = MPI_ANY_TAG;
}

/// Overwrites the arguments of a buffer that MPI does not look at on this rank.
void Transfer::ignore(BufferArguments& arguments, bool in_place) {
  Random& random = step_.own();
  if (step_.options().junk && !random.one_in(4)) {
    ignore_address(arguments);
    arguments.count = random.pick({0, 0, 1, -1, INT_MAX, random.log_uniform(1 << 20)});
    arguments.type = random.one_in(2) ? MPI_DATATYPE_NULL : draw_element(random).type;
    const std::size_t entries = random.one_in(2) ? 0 : comm_.peers().size();
    arguments.counts.assign(entries, arguments.count);
    arguments.displacements.assign(entries, -12345);
    arguments.types.assign(entries, arguments.type);
    arguments.description =
        arguments.type == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : "a junk type";
  }
  if (in_place) {
    arguments.address = MPI_IN_PLACE;
    arguments.bottom = false;
  }
}

void Transfer::ignore_address(BufferArguments& arguments) {
  if (!step_.options().junk) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is mapped there.
  void* const unmapped = reinterpret_cast<void*>(64);
  arguments.address = step_.own().pick<void*>({nullptr, unmapped, arguments.address});
  arguments.bottom = false;
}

}  // namespace random_calls
