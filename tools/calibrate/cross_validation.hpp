// How well a fit would predict rows that it had not seen.
//
// A whole fit for each set of rows would take too long. The fit is repeated on its equations
// instead, which is only linear algebra, and the equations also give the predictions. Only a
// machine that is left out is simulated, because its values move too far for its slopes.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "shmsim/tools/calibrate/fit.hpp"

namespace shmsim {

/// What the fit that predicted a row did not know.
enum class LeftOut : std::uint8_t {
  nothing,
  held_back,    ///< The rows that `--hold-back` names.
  op,           ///< The machine's rows of the operation.
  algorithm,    ///< The machine's rows of the algorithm.
  ranks,        ///< The machine's rows with that many ranks.
  collectives,  ///< The machine's rows, except those between two ranks.
  pair,         ///< The machine's rows of the library. Both have other rows.
  library,      ///< All rows of the library. The machine has other rows.
  machine,      ///< All rows of the machine, which is derived from its relative and its data sheet.
  all_but_topology,  ///< Also the relative and the data sheet.
};
inline constexpr std::array<std::string_view, 10> left_out_names{
    "nothing",     "held_back", "op",      "algorithm", "ranks",
    "collectives", "pair",      "library", "machine",   "all_but_topology"};

/// Whether the machine and the library were still seen together.
inline bool is_a_series(LeftOut left_out) {
  return left_out == LeftOut::op || left_out == LeftOut::algorithm || left_out == LeftOut::ranks;
}

struct UnseenRow {
  std::size_t point = 0;
  LeftOut left_out = LeftOut::nothing;
  double predicted_us = 0;
};

/// A value to try for a parameter or an overhead, on all machines and in all libraries.
struct TriedValue {
  std::string key;
  double value = 0;
};

class CrossValidation {
 public:
  CrossValidation(const Unknowns& unknowns, std::span<const DataPoint> data, const Fit& fit,
                  const Controls& controls);

  /// A row appears once for each way in which it can be left out.
  std::vector<UnseenRow> unseen_rows() const;
  /// Only the rows of series that are left out, with the trial's unknowns pinned in each fit.
  std::vector<UnseenRow> unseen_rows(const TriedValue& trial) const;

 private:
  struct Fold {
    LeftOut left_out;
    std::vector<bool> is_dropped;     ///< For each point.
    std::vector<std::size_t> scored;  ///< Points, in their order.
  };

  template <class Drops, class Scores>
  void add_fold(LeftOut left_out, Drops drops, Scores scores);
  void add_series_folds(LeftOut left_out);
  void add_library_folds(const std::string& library);
  void add_machine_folds(std::size_t machine);
  bool has_row(const std::function<bool(const DataPoint&)>& is_wanted) const;

  std::vector<UnseenRow> predict_folds(std::span<const Fold> folds,
                                       std::span<const FitVariable> variables) const;
  std::vector<UnseenRow> extrapolate(const Fold& fold, std::span<const double> step) const;
  std::vector<UnseenRow> simulate(const Fold& fold, std::span<const double> step) const;

  const Unknowns& unknowns_;
  std::span<const DataPoint> data_;
  const Fit& fit_;
  Controls controls_;
  std::vector<std::size_t> rows_;  // The points that are benchmarks and have a prediction.
  std::vector<Fold> folds_;
};

}  // namespace shmsim
