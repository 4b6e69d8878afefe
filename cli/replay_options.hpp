// The options with which a command describes a recording's computation.
#pragma once

#include "command.hpp"
#include "shmsim/tools/replay/prediction.hpp"

namespace shmsim::cli {

inline const Option traffic_option{
    "traffic", "GBPS",
    "For a recording: the GB that a rank moves in a second of computation (default: as recorded)"};
inline const Option working_set_option{
    "working-set", "SIZE",
    "For a recording: the bytes that a rank's computation cycles through (default: as recorded)"};
inline const Option pauses_option{
    "pauses", "", "For a recording: keep the sleep, I/O and other pauses between its calls"};

/// Throws InputError.
inline ReplayOptions replay_options_of(const Invocation& invocation) {
  constexpr double most_gbps = 10'000;
  ReplayOptions options{.speed = invocation.speed(),
                        .keeps_pauses = invocation.options.contains(pauses_option.name)};
  invocation.read_each(traffic_option.name, [&](const std::string& text) {
    const double gbps = parse_number(text);
    if (gbps < 0 || gbps > most_gbps)
      throw InputError("{} is not between 0 and {}", text, most_gbps);
    options.traffic.gbps = gbps;
  });
  invocation.read_each(working_set_option.name, [&](const std::string& text) {
    options.traffic.working_set_bytes = static_cast<double>(parse_size(text));
  });
  return options;
}

}  // namespace shmsim::cli
