// The table of a library's settings, which profiles, `--set` and listings all use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/config/library_config.hpp"
#include "shmsim/base/parameter.hpp"

namespace shmsim {

class Registry;

/// `KEY=VALUE`, where the key is one of ours or one of the library's own variables.
struct Setting {
  std::string key;
  std::string value;

  bool operator==(const Setting&) const = default;
};

/// Parses `KEY=VALUE`.
Setting parse_setting(std::string_view text);

/// One of shmsim's own settings.
using SettingField = FieldOf<LibraryConfig>;

/// A line of a listing.
struct SettingInfo {
  std::string key;
  std::string value;  ///< As a user would type it. Empty for a variable that sets other settings.
  std::string help;

  bool operator==(const SettingInfo&) const = default;
};

/// The keys of shmsim's settings, in the order in which they are applied. A general key comes
/// before the keys whose defaults it sets.
std::vector<std::string_view> setting_keys();

/// The keys of the library's software overheads, in cycles, except those that are never fitted.
std::vector<std::string_view> overhead_keys();

/// Whether the key has the form `DESIGN.KEY`, of a queue design's own setting.
bool is_design_setting(std::string_view key);

// These throw InputError if the key is not one of shmsim's, or the value is out of its range.

const SettingField& find_setting(std::string_view key);
/// It also takes a queue design's own settings.
void apply(const Setting& setting, const Registry& registry, LibraryConfig& config);
/// The value in its usual spelling. For example, `1` and `true` become `on`.
std::string canonical_value(const Setting& setting);

/// Whether `key` is a size or a setting that the queue design does not read.
bool has_no_use_for(const LibraryConfig& config, std::string_view key);

std::vector<SettingInfo> describe(const LibraryConfig& config);

}  // namespace shmsim
