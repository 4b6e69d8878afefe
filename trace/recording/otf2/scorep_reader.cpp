#include "shmsim/trace/recording/otf2/scorep_reader.hpp"

#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/otf2/scorep_sizes.hpp"

namespace shmsim::recording {
namespace {

// A trace has no addresses. A rank is assumed to keep one pair of buffers for its collectives, and
// one for each peer.

constexpr std::uint64_t buffer_spacing = gib;

std::uint64_t assumed_address(std::uint64_t pair, bool sends) {
  return (2 * pair + (sends ? 1 : 2)) * buffer_spacing;
}

void place_buffers_of_collective(Action& action) {
  action.address = assumed_address(0, /*sends=*/true);
  action.out_address = assumed_address(0, /*sends=*/false);
}

}  // namespace

ScorepReader::ScorepReader(const std::filesystem::path& directory, const Definitions& definitions,
                           int rank)
    : definitions_(definitions),
      rank_(rank),
      calls_(directory, definitions, rank),
      uneven_(definitions.scorep->parts[rank]) {}

bool ScorepReader::read(Event& event) {
  if (!calls_.read(event)) return false;
  for (Action& action : event.actions) complete(action, event);
  return true;
}

// Only the end of a receive or of a collective describes it, so each is treated as a wildcard.
void ScorepReader::complete(Action& action, Event& event) {
  using enum Action::Kind;
  switch (action.kind) {
    case end_receive: action.flags = Action::wildcard; [[fallthrough]];
    case send:
    case receive:
    case start_send: return place_buffer(action);
    case start_receive: action.flags = Action::wildcard; return;
    case collective:
    case start_collective: return begin_collective(action, event);
    case end_collective:
      if (is_uneven(action)) {
        action = {.kind = end_collective, .request = action.request};
        return;
      }
      action.flags = Action::wildcard;
      return describe_collective(action);
    default: return;
  }
}

void ScorepReader::place_buffer(Action& message) const {
  const auto peers = definitions_.groups(message.comm, rank_).remote;
  if (message.peer >= peers.size()) records().refuse();
  const bool sends = message.kind == Action::Kind::send || message.kind == Action::Kind::start_send;
  message.address = assumed_address(1 + peers[message.peer], sends);
}

void ScorepReader::begin_collective(Action& action, Event& event) {
  if (!uneven_.empty() && uneven_.front().ordinal == ScorepCalls::ordinal_of(action)) {
    const UnevenCall& call = definitions_.scorep->uneven_calls[uneven_.front().call];
    action.comm = call.comm;
    action.peer = uneven_.front().root;
    uneven_ = uneven_.subspan(1);
    size_uneven_call(action, event, call, definitions_, rank_);
    place_buffers_of_collective(action);
  } else if (action.kind == Action::Kind::collective) {
    describe_collective(action);
  } else {
    action.flags = Action::wildcard;
  }
}

void ScorepReader::describe_collective(Action& action) const {
  // MPI_Comm_free and MPI_Comm_idup, which a replay does not need.
  if (action.operation >= OTF2_COLLECTIVE_OP_CREATE_HANDLE) {
    action = action.kind == Action::Kind::collective
                 ? Action{.kind = Action::Kind::free_comm}
                 : Action{.kind = Action::Kind::cancel, .request = action.request};
    return;
  }
  size_even_call(action, definitions_.groups(action.comm, rank_), rank_);
  place_buffers_of_collective(action);
}

}  // namespace shmsim::recording
