#include "shmsim/algorithms/comm.hpp"

#include <algorithm>
#include <map>

#include "shmsim/algorithms/comm/tree.hpp"
#include "shmsim/algorithms/transport.hpp"

namespace shmsim {
namespace {

/// The share of a collective's overhead that is spent on the way back to the caller. It can stall
/// behind the call's last stores.
constexpr double exit_share = 1.0 / 3;

Membership membership_of(const Endpoint& endpoint, const Group& group) {
  const auto location_of = [&](int member) {
    return endpoint.transport().location(group.job_rank(member));
  };
  return {group, Spread::of(group.size(), location_of),
          ComputeOnce(endpoint.compute_once != nullptr ? group.size() : 1)};
}

std::shared_ptr<Membership> whole_job(Endpoint& endpoint) {
  const auto make = [&] {
    return membership_of(endpoint, Group::whole_job(endpoint.transport().size()));
  };
  return endpoint.compute_once != nullptr
             ? endpoint.compute_once->get(endpoint.transport().rank(), make)
             : std::make_shared<Membership>(make());
}

std::size_t mean_bytes(const Blocks& blocks, int ranks) {
  if (!blocks.vary()) return blocks.block_bytes();
  std::size_t total = 0;
  for (int rank = 0; rank < ranks; ++rank) total += blocks[rank].bytes;
  return total / ranks;
}

std::size_t agreed_bytes(const Call& call, int ranks) {
  switch (call.collective) {
    case Collective::bcast: return call.out.size();
    case Collective::gather:
    case Collective::alltoall: return call.out_blocks.block_bytes();
    case Collective::scatter: return call.in_blocks.block_bytes();
    case Collective::allgather: return mean_bytes(call.out_blocks, ranks);
    default: return call.in.size();
  }
}

/// Bounds the memory of a communicator whose calls keep having new sizes.
constexpr std::size_t most_decisions = 1024;

bool have_one_plan(const Choice& first, const Choice& second) {
  const Algorithm& one = *first.algorithm;
  const Algorithm& other = *second.algorithm;
  const bool shared =
      one.implementation.shares_plan && other.implementation.shares_plan && one.name == other.name;
  return (shared || &one == &other) && first.arguments == second.arguments;
}

std::uint32_t highest_by_dissemination(Comm& comm, std::uint32_t highest) {
  for (int hop = 1; hop < comm.size(); hop *= 2) {
    std::uint32_t received = 0;
    comm.sendrecv(bytes_of(highest), (comm.rank() + hop) % comm.size(), writable_bytes_of(received),
                  (comm.rank() - hop + comm.size()) % comm.size());
    highest = std::max(highest, received);
  }
  return highest;
}

}  // namespace

Comm::Comm(Endpoint& endpoint, const AbstractLibrary& library)
    : Comm(endpoint, library, whole_job(endpoint), 0, std::make_shared<ContextIds>()) {}

Comm::Comm(Endpoint& endpoint, const AbstractLibrary& library, const Group& group)
    : Comm(endpoint, library, std::make_shared<Membership>(membership_of(endpoint, group)), 0,
           std::make_shared<ContextIds>()) {}

Comm::Comm(const Comm& parent, std::shared_ptr<Membership> membership, std::uint32_t context)
    : Comm(parent.endpoint_, parent.library_, std::move(membership), context, parent.context_ids_) {
  if (context < ContextIds::first_internal) context_ids_->take(context);
}

Comm::Comm(Endpoint& endpoint, const AbstractLibrary& library,
           std::shared_ptr<Membership> membership, std::uint32_t context,
           std::shared_ptr<ContextIds> context_ids)
    : endpoint_(endpoint),
      library_(library),
      membership_(std::move(membership)),
      group_(membership_->group.with_context(context)),
      rank_(group_.member(endpoint.transport().rank())),
      spread_(membership_->spread),
      cma_(endpoint.uses_cma()),
      call_cost_(library.messaging().overheads.collective),
      element_cost_(library.messaging().overheads.element),
      context_ids_(std::move(context_ids)),
      calls_until_established_(library.calls_until_established()) {}

Comm::~Comm() {
  if (group_.context() != 0) context_ids_->free(group_.context());
}

void Comm::refuse_rank(int rank) const {
  throw RunError("rank {} named rank {} in a communicator of {}", rank_, rank, size());
}

void Comm::charge_elements(std::size_t elements) const {
  transport().charge({element_cost_.count * static_cast<double>(elements)});
}

void Comm::wait_all(Requests& requests) {
  for (Request& request : requests) wait(request);
  requests.clear();
}

std::size_t Comm::wait_any(std::span<Request> requests) {
  const std::size_t position = endpoint_.wait_any(requests);
  if (position < requests.size()) wait(requests[position]);
  return position;
}

Scratch Comm::scratch(std::size_t bytes, const Call& call) {
  return {endpoint_, bytes,
          transport().content(call.in.empty() ? call.out.data() : call.in.data())};
}

Shape Comm::shape_of(const Call& call) const {
  return {.collective = call.collective,
          .ranks = size(),
          .bytes = agreed_bytes(call, size()),
          .type = call.type,
          .commutative = call.reduction.commutative(),
          .built_in_reduction = call.reduction.built_in(),
          .blocks_vary = call.in_blocks.vary() || call.out_blocks.vary(),
          .swap_in_place = call.swap_in_place,
          .cma = cma_,
          .span = spread_.span,
          .established = calls_until_established_ == 0,
          .nodes = spread_.nodes,
          .xpmem = library_.messaging().xpmem,
          .root_is_first = root_is_first(call.collective, call.root)};
}

[[gnu::noinline]] const Comm::Decision& Comm::decide(Shape shape, const Choice* asked) {
  for (auto [known, end] = decisions_.equal_range(shape.bytes); known != end; ++known) {
    if (known->second.is_for(shape, asked)) return known->second;
  }
  if (decisions_.size() >= most_decisions) {
    decisions_.clear();
    last_decisions_ = {};
  }
  Decision decision{shape, asked != nullptr ? std::optional(*asked) : std::nullopt,
                    &plan_for(library_.select(shape, asked).ran())};
  return decisions_.emplace(shape.bytes, std::move(decision))->second;
}

Plan& Comm::selected_plan(const Shape& shape, const Choice* asked) {
  const Decision*& last = last_decisions_[static_cast<std::size_t>(shape.collective)];
  if (last == nullptr || !last->is_for(shape, asked)) last = &decide(shape, asked);
  return *last->plan;
}

[[gnu::flatten]] void Comm::run(const Call& call, const Choice* choice) {
  if (call.root < 0 || call.root >= size()) refuse_rank(call.root);
  transport().charge({call_cost_.count * (1 - exit_share)});
  const Shape shape = shape_of(call);
  if (calls_until_established_ > 0) --calls_until_established_;

  Plan& plan = selected_plan(shape, choice);
  // As in the MPI libraries, a call that all ranks know to be empty sends nothing.
  const bool empty = shape.bytes == 0 && !shape.blocks_vary;
  if (endpoint_.listener != nullptr) endpoint_.listener->began(Shape(shape), choice);
  try {
    if (!empty || call.collective == Collective::barrier) plan.run(call);
  } catch (const NoSharedMemory& error) {
    // The call has begun, so the error is no longer recoverable. Other ranks may not know of it.
    throw RunError("{}", error.what());
  }
  transport().charge({call_cost_.count * exit_share});
  if (endpoint_.listener != nullptr) endpoint_.listener->ended();
}

Plan& Comm::plan_for(const Choice& choice) {
  for (const auto& [planned, plan] : plans_) {
    if (have_one_plan(planned, choice)) return *plan;
  }
  auto plan = choice.algorithm->implementation.prepare(*this, choice.arguments);
  return *plans_.emplace_back(choice, std::move(plan)).second;
}

// This avoids `run`, because preparing an algorithm may itself create communicators. Across nodes
// it uses a tree, since dissemination would send P log P messages through the network cards.
std::uint32_t Comm::highest_of(std::uint32_t own) {
  return spread_.nodes > 1 ? tree_allreduce(*this, own, Extremum::max)
                           : highest_by_dissemination(*this, own);
}

std::unique_ptr<Comm> Comm::create(std::span<const int> ranks) {
  const std::uint32_t context = highest_of(context_ids_->last_internal) + 1;
  if (context > max_context) throw RunError("the algorithms have run out of context ids");
  context_ids_->last_internal = context;
  return make_subcommunicator(ranks, context);
}

std::unique_ptr<Comm> Comm::make_subcommunicator(std::span<const int> ranks,
                                                 std::uint32_t context) {
  const auto by_first_rank = once([] { return std::map<int, std::shared_ptr<Membership>>(); });
  if (ranks.empty()) return nullptr;
  std::shared_ptr<Membership>& membership = (*by_first_rank)[ranks.front()];
  if (!membership) {
    std::vector<int> job_ranks(ranks.size());
    std::ranges::transform(ranks, job_ranks.begin(),
                           [&](int rank) { return group_.job_rank(rank); });
    membership =
        std::make_shared<Membership>(membership_of(endpoint_, {std::move(job_ranks), context}));
  }
  return std::unique_ptr<Comm>(new Comm(*this, membership, context));
}

}  // namespace shmsim
