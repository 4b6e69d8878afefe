// How far a machine's predictions were from measurements, and for which cases that holds.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

namespace shmsim {

/// Of |predicted / measured - 1|.
struct ErrorSummary {
  double median_pct = 0;
  double p90_pct = 0;
  int rows = 0;
};

/// The rows on which an error was seen. It is claimed for no case outside them.
struct ErrorScope {
  struct Range {
    std::size_t least = 0;
    std::size_t most = 0;

    bool holds(std::size_t value) const { return least <= value && value <= most; }
  };
  using Names = std::set<std::string>;

  std::string model;  ///< `Machine::model_digest` at the time.
  Range ranks;
  Range bytes;
  Names placements;
  Names algorithms;
  Names settings;  ///< Each names all the settings of some rows.
};

/// How well a machine has predicted one operation of one library.
struct ErrorSeen {
  std::string library;
  std::string op;
  bool held_back = false;  ///< The rows had no part in finding the parameters.
  ErrorSummary error;
  /// Absent if the file does not state it. Such an error is kept, but never claimed.
  std::optional<ErrorScope> scope;
};

}  // namespace shmsim
