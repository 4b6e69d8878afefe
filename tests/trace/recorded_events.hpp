// What a recording or a trace holds.
#pragma once

#include "shmsim/trace/recording/reader.hpp"

namespace shmsim::test {

/// The events of one rank whose first action is of that kind.
inline std::vector<recording::Event> events_of(const std::filesystem::path& directory, int rank,
                                               recording::Action::Kind kind) {
  const recording::Definitions definitions = recording::read_definitions(directory);
  recording::Reader reader(directory, definitions, rank);
  std::vector<recording::Event> events;
  for (recording::Event event; reader.read(event);) {
    if (!event.actions.empty() && event.actions.front().kind == kind) events.push_back(event);
  }
  return events;
}

}  // namespace shmsim::test
