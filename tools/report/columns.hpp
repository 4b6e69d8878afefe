// The columns of a row of results. docs/usage.md describes each of them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/grid.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/report/range_notes.hpp"

namespace shmsim {

struct Column {
  enum class Role : std::uint8_t {
    identity,  ///< Distinguishes one case from another.
    detail,    ///< Like `identity`, but the table omits it while it has its default.
    result,
    record,  ///< Only for CSV and JSON. The table shows it in another form, or not at all.
  };
  std::string_view name;
  Role role;
  GridValue (*of)(const Result&);

  bool identifies() const { return role == Role::identity || role == Role::detail; }
};

/// Scripts rely on these names and their order.
std::span<const Column> columns();
/// `low_us` and `high_us`. They follow the columns that a command adds, which thus keep their
/// places.
std::span<const Column> range_columns();
/// The results of a non-blocking call. They come last, and only if some case is one.
std::span<const Column> overlap_columns();
/// The column must be one of `columns()`.
const Column& column_named(std::string_view name);

/// The name of the column with the time that a search minimises.
inline std::string column_of(Objective objective) {
  return objective == Objective::max ? "max_us" : "latency_us";
}

/// The share of a non-blocking call's own time that computation hides, as OSU defines it.
std::optional<double> overlap_pct(const Result& result);

/// The caveats that apply to a result, as one phrase each.
std::vector<std::string> notes_of(const Result& result);

/// Names the case by its identifying columns, as in "op=bcast ranks=16".
std::string identify(const Result& result);

/// `added` holds the command's own columns, if it has any, with a row for each result.
Grid grid_of(const std::vector<Result>& results, const Grid& added = {});

}  // namespace shmsim
