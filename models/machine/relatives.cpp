#include "shmsim/models/machine/relatives.hpp"

#include <array>
#include <climits>

namespace shmsim {
namespace {

struct NumberRange {
  int least = 0;
  int most = INT_MAX;

  bool holds(int number) const { return least <= number && number <= most; }
};

/// The processors that have one preset as their nearest relative.
struct ProcessorGroup {
  std::string_view preset;
  std::string_view vendor;
  NumberRange family;
  NumberRange model;
  NumberRange stepping;
};

constexpr std::string_view amd = "AuthenticAMD";
constexpr std::string_view intel = "GenuineIntel";
constexpr std::string_view arm = Processor::arm_vendor;

/// The first row that matches applies.
constexpr auto processor_groups = std::to_array<ProcessorGroup>({
    {"epyc-7h12", amd, {23, 23}},                // Zen and Zen 2
    {"epyc-7h12", "HygonGenuine"},               // Derived from Zen
    {"epyc-9654", amd, {25, 25}, {0x10, 0x1f}},  // Genoa
    {"epyc-9654", amd, {25, 25}, {0x60}},        // Other Zen 4
    {"epyc-7763", amd, {25, 25}},                // Zen 3
    {"epyc-9755", amd, {26}},                    // Zen 5 and later

    {"cascadelake-2x24", intel, {6, 6}, {85, 85}, {5}},
    {"xeon-6126", intel, {6, 6}, {85, 85}},
    {"xeon-e5-2690", intel, {6, 6}, {0, 87}},     // Up to Broadwell and Knights Landing
    {"xeon-6126", intel, {6, 6}, {88, 105}},      // Skylake's desktop parts,
    {"xeon-6126", intel, {6, 6}, {142, 142}},     // Kaby Lake's mobile ones,
    {"xeon-6126", intel, {6, 6}, {158, 166}},     // and their successors up to Comet Lake
    {"icelake-2x24", intel, {6, 6}, {106, 141}},  // Ice Lake and Tiger Lake
    {"xeon-8480", intel, {6, 6}},                 // Sapphire Rapids and later
    {"xeon-8480", intel, {18}},

    {"grace-4x72", arm, {0x41, 0x41}, {0xd4f, 0xd4f}},  // Neoverse V2
    {"grace-4x72", arm, {0x41, 0x41}, {0xd83, 0xd84}},  // Neoverse V3
    {"grace-4x72", arm, {0x4e, 0x4e}},                  // NVIDIA's own cores
    {"thunderx2", arm, {0x42, 0x43}},                   // Broadcom and Cavium
    {"graviton3", arm},
});

/// Parts of the processor's name that say more than its numbers, which old files lack.
constexpr auto presets_by_name = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"EPYC 7742", "epyc-7742"},
    {"EPYC 9374F", "epyc-9374f"},
    {"Xeon(R) CPU E5-", "xeon-e5-2690"},
});

}  // namespace

std::string_view nearest_relative(const Processor& processor) {
  for (const auto& [part, preset] : presets_by_name) {
    if (processor.name.find(part) != std::string::npos) return preset;
  }
  for (const ProcessorGroup& group : processor_groups) {
    if (group.vendor == processor.vendor && group.family.holds(processor.family) &&
        group.model.holds(processor.model) && group.stepping.holds(processor.stepping)) {
      return group.preset;
    }
  }
  return {};
}

}  // namespace shmsim
