#include "shmsim/algorithms/comm.hpp"

#include <algorithm>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

Level span_of(const Endpoint& endpoint, const Group& group) {
  const Location first = endpoint.location(group.job_rank(0));
  Level span = Level::core;
  for (int member = 1; member < group.size(); ++member) {
    span = std::max(span, distance(first, endpoint.location(group.job_rank(member))));
  }
  return span;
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

}  // namespace

Comm::Comm(Endpoint& endpoint, const Library& library)
    : Comm(endpoint, library, Group::whole_job(endpoint.size()),
           std::make_shared<std::uint32_t>(0)) {}

Comm::Comm(Endpoint& endpoint, const Library& library, Group group,
           std::shared_ptr<std::uint32_t> last_context)
    : endpoint_(endpoint),
      library_(library),
      group_(std::move(group)),
      rank_(group_.member(endpoint.rank())),
      span_(span_of(endpoint, group_)),
      cma_(endpoint.uses_cma()),
      entry_cost_(library.messaging().overheads.collective),
      last_context_(std::move(last_context)),
      calls_until_established_(library.calls_until_established()) {}

Comm::~Comm() = default;

void Comm::refuse_rank(int rank) const {
  throw RunError("rank {} named rank {} in a communicator of {}", rank_, rank, size());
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
  return {endpoint_, bytes, endpoint_.content(call.in.empty() ? call.out.data() : call.in.data())};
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
          .span = span_,
          .established = calls_until_established_ == 0};
}

void Comm::run(const Call& call, const Choice* choice) {
  if (call.root < 0 || call.root >= size()) refuse_rank(call.root);
  endpoint_.charge(entry_cost_);
  const Shape shape = shape_of(call);
  if (calls_until_established_ > 0) --calls_until_established_;

  Decision& last = decisions_[static_cast<std::size_t>(call.collective)];
  const bool same_choice = choice != nullptr ? last.asked == *choice : !last.asked;
  if (last.plan == nullptr || !same_choice || last.shape != shape) {
    Plan& plan = plan_for(library_.select(shape, choice).ran());
    last = {shape, choice != nullptr ? std::optional(*choice) : std::nullopt, &plan};
  }
  // As in the MPI libraries, a call that all ranks know to be empty sends nothing.
  const bool empty = shape.bytes == 0 && !shape.blocks_vary;
  if (endpoint_.listener != nullptr) endpoint_.listener->began(shape, choice);
  if (!empty || call.collective == Collective::barrier) last.plan->run(call);
  if (endpoint_.listener != nullptr) endpoint_.listener->ended();
}

Plan& Comm::plan_for(const Choice& choice) {
  for (const auto& [planned, plan] : plans_) {
    if (planned == choice) return *plan;
  }
  auto plan = choice.algorithm->implementation.prepare(*this, choice.arguments);
  return *plans_.emplace_back(choice, std::move(plan)).second;
}

// By dissemination, and not by `run`: preparing an algorithm may itself create communicators.
std::uint32_t Comm::highest_of(std::uint32_t own) {
  std::uint32_t highest = own;
  for (int hop = 1; hop < size(); hop *= 2) {
    std::uint32_t heard = 0;
    sendrecv(bytes_of(highest), (rank_ + hop) % size(), writable_bytes_of(heard),
             (rank_ - hop + size()) % size());
    highest = std::max(highest, heard);
  }
  return highest;
}

std::unique_ptr<Comm> Comm::create(std::span<const int> ranks) {
  const std::uint32_t context = highest_of(*last_context_) + 1;
  if (context > max_context) throw RunError("a job can create {} communicators", max_context);
  *last_context_ = context;
  if (ranks.empty()) return nullptr;
  std::vector<int> job_ranks;
  job_ranks.reserve(ranks.size());
  for (const int rank : ranks) job_ranks.push_back(group_.job_rank(rank));
  return std::unique_ptr<Comm>(
      new Comm(endpoint_, library_, Group(std::move(job_ranks), context), last_context_));
}

std::unique_ptr<Comm> Comm::split(int colour, int key) {
  struct Wish {
    int colour;
    int key;
  };
  const Wish mine{colour, key};
  const Blocks blocks = Blocks::equal(sizeof(Wish));
  const Scratch own(endpoint_, sizeof(Wish), Content::real);
  const Scratch gathered(endpoint_, sizeof(Wish) * size(), Content::real);
  copy(own, bytes_of(mine));
  run(Call::allgather(own, gathered, blocks));
  std::vector<Wish> wishes(size());
  copy(std::as_writable_bytes(std::span(wishes)), gathered);

  std::vector<int> ranks;
  for (int rank = 0; rank < size() && colour >= 0; ++rank) {
    if (wishes[rank].colour == colour) ranks.push_back(rank);
  }
  std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(wishes[rank].key, rank); });
  return create(ranks);
}

}  // namespace shmsim
