#include "shmsim/models/machine/pooled_errors.hpp"

#include <utility>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/error_tables.hpp"

namespace shmsim {
namespace {

constexpr int pooled_version = 1;
constexpr std::string_view libraries_key = "measured_libraries";

}  // namespace

const PooledErrors& pooled_errors() {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 1> files{{
#include "pooled_errors.inc"
  }};
  static const PooledErrors pooled = parse_pooled_errors(files[0].second, files[0].first);
  return pooled;
}

PooledErrors parse_pooled_errors(std::string_view text, std::string_view source) {
  const std::vector<TomlEntry> entries = parse_toml(text, source, pooled_version);
  PooledErrors pooled;
  for (const TomlEntry& entry : entries) {
    if (entry.key == libraries_key) {
      pooled.measured_libraries = {entry.values.begin(), entry.values.end()};
    }
  }
  for (std::size_t kind = 0; kind < evidence_names.size(); ++kind) {
    pooled.errors[kind] = parse_error_table(evidence_names[kind], entries).error;
    if (!pooled.errors[kind].range) {
      throw InputError("{}: {} has no range", source, evidence_names[kind]);
    }
  }
  return pooled;
}

std::string format_pooled_errors(const PooledErrors& pooled) {
  std::string text = fmt::format(
      "# Generated: the errors of rows that were left out of a fit. docs/machines.md explains "
      "them.\n"
      "version = {}\n{} = {}\n",
      pooled_version, libraries_key, format_toml_names(pooled.measured_libraries));
  for (std::size_t kind = 0; kind < evidence_names.size(); ++kind) {
    text += fmt::format("{} = {}\n", evidence_names[kind],
                        format_error_table({.error = pooled.errors[kind]}));
  }
  return text;
}

}  // namespace shmsim
