// What is wrong with an algorithm, and where.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

namespace shmsim {

/// Of something that a rank did, counting from 1. The same whenever its schedule is run.
using EventNumber = std::uint64_t;

struct Fault : std::exception {
  enum class Kind : std::uint8_t { wrong_result, deadlock, livelock, unreceived, race, error };
  static constexpr std::array<std::string_view, 6> kind_names{
      "wrong result", "deadlock", "livelock", "unreceived message", "race", "error"};

  /// A sentence, which the event's source lines complete unless it is 0.
  struct Clue {
    std::string text;
    EventNumber event = 0;
  };

  Fault(Kind its_kind, int its_rank, std::vector<Clue> its_clues)
      : kind(its_kind), rank(its_rank), clues(std::move(its_clues)) {}

  Kind kind;
  int rank;  ///< The one whose call it came to light in.
  std::vector<Clue> clues;
};

}  // namespace shmsim
