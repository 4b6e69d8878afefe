// A fault that `check` found in an algorithm, with the events that locate it.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace shmsim {

/// The sequence number of an action of a rank, counting from 1 across the job. It is the same in
/// every run of a schedule.
using EventNumber = std::uint64_t;

struct Fault : std::exception {
  enum class Kind : std::uint8_t { wrong_result, deadlock, livelock, unreceived, race, error };
  static constexpr std::array<std::string_view, 6> kind_names{
      "wrong result", "deadlock", "livelock", "unreceived message", "race", "error"};

  /// One line of the fault's description. Unless `event` is 0, the event's source location is
  /// appended to it.
  struct Clue {
    std::string text;
    EventNumber event = 0;
  };

  Fault(Kind its_kind, int its_rank, std::vector<Clue> its_clues)
      : kind(its_kind), rank(its_rank), clues(std::move(its_clues)) {}

  Kind kind;
  int rank;  ///< The rank in whose call the fault was detected.
  std::vector<Clue> clues;
};

}  // namespace shmsim
