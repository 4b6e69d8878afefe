#include "shmsim/algorithms/profiles/overheads.hpp"

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"

namespace shmsim {
namespace {

constexpr int overheads_version = 1;

}  // namespace

const OverheadTables& fitted_overhead_tables() {
  static const OverheadTables tables = [] {
    const std::map<std::string_view, std::string_view> files{
#include "fitted_overheads.inc"
    };
    const auto& [name, text] = *files.begin();
    OverheadTables read;
    for (const TomlEntry& entry : parse_toml(text, name, overheads_version)) {
      read[entry.table][entry.key] = parse_number(entry.value());
    }
    return read;
  }();
  return tables;
}

std::string format_overhead_tables(const OverheadTables& tables) {
  std::string text = fmt::format(
      "# Overheads that `shmsim calibrate --overheads` fitted, in cycles. Each table is named "
      "after a\n# profile or a part, and replaces the estimates in that file.\nversion = {}\n",
      overheads_version);
  for (const auto& [file, overheads] : tables) {
    if (!overheads.empty()) text += fmt::format("\n[{}]\n", toml_string(file));
    for (const auto& [key, cycles] : overheads) text += fmt::format("{} = {}\n", key, cycles);
  }
  return text;
}

}  // namespace shmsim
