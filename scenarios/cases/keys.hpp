// The one table of keys, which are both the options of a command and the keys of a scenario file.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/base/grid.hpp"
#include "shmsim/base/parameter.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/cases/case.hpp"

namespace shmsim {

inline constexpr int max_ranks = 131'072;
inline constexpr int max_nodes = 16'384;
inline constexpr std::size_t max_message_bytes = 1 * gib;
inline constexpr std::size_t max_cases = 250'000;
inline constexpr int max_workers = 1024;

/// Options that apply to a whole sweep and change no case.
struct Controls {
  Format format = Format::table;
  int workers = 0;  ///< From `--jobs`. 0 for one on each usable hardware thread.
  std::uint64_t seed = 0;
};

struct Key : Parameter {
  std::string_view value_name;  ///< For help. Empty if the option is a flag.
  // A key has one of these two. They throw InputError.
  void (*assign)(Case&, const InputValue& item) = nullptr;
  void (*control)(Controls&, std::string_view item) = nullptr;
  /// How a list of a key of the kind `text` is split, if not at every comma.
  std::vector<std::string> (*split_list)(std::string_view list, const Source& source) = nullptr;
  bool takes_all = false;  ///< Whether `all` is a value, with the number `all_ranks`.

  /// Splits a list into its items, and expands its ranges. Throws InputError.
  std::vector<InputValue> items(std::string_view list,
                                const std::shared_ptr<const Source>& source) const;
};

/// All keys, in their nesting order in a sweep: the last varies fastest.
std::span<const Key> keys();

std::vector<std::string_view> key_names();

/// Throws InputError, with a suggestion, if there is no such key.
const Key& find_key(std::string_view name);

}  // namespace shmsim
