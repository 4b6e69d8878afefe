// What the ranks of a trace from Score-P have in common.
#pragma once

#include <unordered_map>

#include "shmsim/trace/recording/otf2/archive.hpp"

namespace shmsim::recording {

/// The bytes that Score-P counts for one rank in a collective, as if it sent a message to each rank
/// that needs its data.
struct Volume {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

/// A collective whose sizes follow only from the volumes of all its ranks.
struct UnevenCall {
  OTF2_CollectiveOp operation = OTF2_COLLECTIVE_OP_BARRIER;
  std::uint32_t comm = world;
  std::vector<Volume> volumes;  ///< In the order of the communicator's members.
};

struct ScorepTrace {
  /// What a call without events means.
  enum class Role : std::uint8_t { init, finalize, local, waits, communicates };

  struct Function {
    std::uint32_t number = 0;
    Role role = Role::local;
    std::uint64_t send_flags = 0;
    Action::Creation creation = Action::Creation::create;
  };

  /// One rank's part in an uneven call.
  struct Part {
    std::uint64_t ordinal = 0;  ///< How many collectives the rank began before this one.
    std::size_t call = 0;       ///< An index into `uneven_calls`.
    std::uint32_t root = none;
  };

  /// Stands in `comms` for a communicator that is each rank's own.
  static constexpr std::uint32_t self = none;

  OTF2_TimeStamp first_tick = 0;
  double ns_per_tick = 1;
  std::unordered_map<OTF2_RegionRef, Function> functions;  ///< Only those of MPI.
  std::unordered_map<OTF2_CommRef, std::uint32_t> comms;
  std::vector<UnevenCall> uneven_calls;
  std::vector<std::vector<Part>> parts;  ///< By rank, in order.
};

/// Reads the events too, to find the uneven calls. Throws InputError.
Definitions read_scorep_definitions(const std::filesystem::path& directory, OTF2_Reader* reader);

}  // namespace shmsim::recording
