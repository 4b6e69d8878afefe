// The table of a library's settings, which profiles, `--set` and listings all use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/communicators/creation.hpp"
#include "shmsim/algorithms/profiles/messaging.hpp"
#include "shmsim/algorithms/rma/policy.hpp"

namespace shmsim {

/// `KEY=VALUE`, where the key is one of ours or one of the library's own variables.
struct Setting {
  std::string key;
  std::string value;

  bool operator==(const Setting&) const = default;
};

/// Parses `KEY=VALUE`.
Setting parse_setting(std::string_view text);

/// The values of shmsim's own settings.
struct Tuning {
  Messaging messaging;
  std::size_t calls_until_established = 0;
  Creation creation;
  rma::Policy one_sided;
  rma::ArmciPolicy armci;
};

/// A line of a listing.
struct SettingInfo {
  std::string key;
  std::string value;  ///< As a user would type it. Empty for a variable that sets other settings.
  std::string help;

  bool operator==(const SettingInfo&) const = default;
};

/// The keys of shmsim's settings, in the order in which they are applied. A general key comes
/// before the keys whose defaults it sets.
std::vector<std::string_view> tuning_keys();

/// The keys of the library's software overheads, in cycles, except those that are never fitted.
std::vector<std::string_view> overhead_keys();

/// Throws InputError if the key is not one of ours, or the value is out of its range.
void apply(const Setting& setting, Tuning& tuning);

/// Whether `key` is a size that the queue design does not read.
bool has_no_use_for(const Tuning& tuning, std::string_view key);

std::vector<SettingInfo> describe(Tuning tuning);

}  // namespace shmsim
