// What a row of results says. docs/usage.md describes each column.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/grid.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/report/validation.hpp"

namespace shmsim {

struct Column {
  enum class Role : std::uint8_t {
    identity,  ///< Tells one case from another.
    detail,    ///< So does this, but the table leaves it out while it has its default.
    result,
    record,  ///< For CSV and JSON; the table says it in its own way, or not at all.
  };
  std::string_view name;
  Role role;
  Cell (*of)(const Result&);

  bool identifies() const { return role == Role::identity || role == Role::detail; }
};

/// Scripts rely on these names and their order.
std::span<const Column> columns();
/// There must be one.
const Column& column_named(std::string_view name);

/// What qualifies a result, a phrase each.
std::vector<std::string> notes_of(const Result& result);

/// The columns that tell the case from others, as in "op=bcast ranks=16".
std::string identify(const Result& result);

Grid grid_of(const std::vector<Result>& results);

}  // namespace shmsim
