// The one table of a library's settings, which feeds profiles, `--set` and listings.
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

/// Of `KEY=VALUE`.
Setting parse_setting(std::string_view text);

/// What our own settings set.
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

/// Our own keys, in the order in which they apply: a general one comes before those it presets.
std::vector<std::string_view> tuning_keys();

/// Those of the keys that count the library's own instructions, in cycles.
std::vector<std::string_view> overhead_keys();

/// Throws InputError if the key is not one of ours, or the value is out of its range.
void apply(const Setting& setting, Tuning& tuning);

/// Whether `key` is a size that the queue design does not read.
bool has_no_use_for(const Tuning& tuning, std::string_view key);

std::vector<SettingInfo> describe(Tuning tuning);

}  // namespace shmsim
