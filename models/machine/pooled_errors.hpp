// The errors of all measured machines together, by what was known when each row was predicted.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "shmsim/models/machine/observed_error.hpp"

namespace shmsim {

/// What a prediction rests on, from the strongest to the weakest. Each comment says what a fit
/// leaves out to observe that error.
enum class Evidence : std::uint8_t {
  machine_and_library,  ///< Whole operations or rank counts of a machine with a library.
  separately,           ///< All rows of a machine with a library. Each has rows with another.
  probes,               ///< All timings of a host, which `calibrate` has probed.
  unmeasured_library,   ///< All rows of a library.
  other_operations,     ///< All rows of a machine but its ping-pong.
  several_nodes,        ///< Rows on several nodes.
  relative,             ///< All rows of a machine. It keeps its relative and its data sheet.
  topology,             ///< Everything about a machine but its topology.
};
inline constexpr std::array<std::string_view, 8> evidence_names{
    "machine_and_library", "separately",    "probes",   "unmeasured_library",
    "other_operations",    "several_nodes", "relative", "topology"};

struct PooledErrors {
  ErrorSummary& operator[](Evidence kind) { return errors[static_cast<std::size_t>(kind)]; }
  const ErrorSummary& operator[](Evidence kind) const {
    return errors[static_cast<std::size_t>(kind)];
  }

  std::array<ErrorSummary, evidence_names.size()> errors;  ///< Each has a range.
  std::set<std::string> measured_libraries;  ///< Those whose overheads were fitted to timings.
};

/// The content of models/presets/errors/pooled.toml, which the program embeds. To renew the file,
/// change a copy of this and write `format_pooled_errors` of it.
const PooledErrors& pooled_errors();

/// Throws InputError, also if a kind of evidence has no range.
PooledErrors parse_pooled_errors(std::string_view text, std::string_view source);
std::string format_pooled_errors(const PooledErrors& pooled);

}  // namespace shmsim
