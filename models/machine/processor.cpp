#include "shmsim/models/machine/processor.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>

#include <hwloc.h>

#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

/// Cores of one design differ by up to a fifth in their highest clock, and hwloc reports those as
/// kinds too.
constexpr double efficiency_core_limit = 0.75;

/// Reads decimal and hexadecimal numbers. Returns 0 for anything else.
int number_in(const std::string& text) {
  return static_cast<int>(std::clamp<long>(std::strtol(text.c_str(), nullptr, 0), 0, INT_MAX));
}

struct CoreKind {
  std::vector<unsigned> threads;
  std::map<std::string, std::string> attributes;
  int rank = 0;  ///< Higher for a faster kind. It is the same for all if hwloc cannot tell.
};

std::vector<CoreKind> core_kinds_of(hwloc_topology* tree) {
  std::vector<CoreKind> kinds(std::max(hwloc_cpukinds_get_nr(tree, 0), 0));
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> cpus(hwloc_bitmap_alloc(),
                                                                           hwloc_bitmap_free);
  for (unsigned index = 0; index < kinds.size(); ++index) {
    unsigned count = 0;
    hwloc_info_s* infos = nullptr;
    hwloc_cpukinds_get_info(tree, index, cpus.get(), &kinds[index].rank, &count, &infos, 0);
    for (const auto& [name, value] : std::span(infos, count)) kinds[index].attributes[name] = value;
    for (hwloc_obj_t thread = nullptr; (thread = hwloc_get_next_obj_inside_cpuset_by_type(
                                            tree, cpus.get(), HWLOC_OBJ_PU, thread)) != nullptr;) {
      kinds[index].threads.push_back(thread->os_index);
    }
  }
  return kinds;
}

/// Compares by the most telling attribute that both kinds have.
bool is_much_slower(const CoreKind& kind, const CoreKind& other) {
  const auto both_have = [&](const char* name) {
    return kind.attributes.contains(name) && other.attributes.contains(name);
  };
  if (both_have("CoreType")) {
    return kind.attributes.at("CoreType") == "IntelAtom" &&
           other.attributes.at("CoreType") == "IntelCore";
  }
  for (const char* name : {"LinuxCapacity", "FrequencyMaxMHz"}) {
    if (!both_have(name) || kind.attributes.at(name) == other.attributes.at(name)) continue;
    return number_in(kind.attributes.at(name)) <
           efficiency_core_limit * number_in(other.attributes.at(name));
  }
  // macOS and Windows only rank the kinds.
  return !both_have("LinuxCapacity") && !both_have("FrequencyMaxMHz") &&
         !both_have("FrequencyBaseMHz") && kind.rank < other.rank;
}

}  // namespace

Processor processor_of(hwloc_topology* tree) {
  // The attributes are those of the package, or of the root if there is none.
  const auto attribute = [&](const char* name) -> std::string {
    hwloc_obj_t object = hwloc_get_obj_by_type(tree, HWLOC_OBJ_PU, 0);
    for (; object != nullptr; object = object->parent) {
      if (const char* value = hwloc_obj_get_info_by_name(object, name)) return value;
    }
    return {};
  };
  const auto number = [&](const char* name) { return number_in(attribute(name)); };
  const std::string name(trim(attribute("CPUModel")));
  if (const int implementer = number("CPUImplementer"); implementer != 0) {
    return {std::string(Processor::arm_vendor), implementer, number("CPUPart"), 0, name};
  }
  return {attribute("CPUVendor"), number("CPUFamilyNumber"), number("CPUModelNumber"),
          number("CPUStepping"), name};
}

std::set<unsigned> efficiency_threads_of(hwloc_topology* tree) {
  const std::vector<CoreKind> kinds = core_kinds_of(tree);
  std::set<unsigned> threads;
  for (const CoreKind& kind : kinds) {
    const auto is_faster = [&](const CoreKind& other) { return is_much_slower(kind, other); };
    if (std::ranges::any_of(kinds, is_faster)) {
      threads.insert(kind.threads.begin(), kind.threads.end());
    }
  }
  return threads;
}

std::size_t page_bytes_of(hwloc_topology* tree) {
  hwloc_obj_t memory = hwloc_get_obj_by_type(tree, HWLOC_OBJ_NUMANODE, 0);
  if (memory == nullptr || memory->attr->numanode.page_types_len == 0) return 0;
  // hwloc sorts the sizes, smallest first.
  const std::size_t bytes = memory->attr->numanode.page_types[0].size;
  return std::has_single_bit(bytes) && bytes >= 4 * kib && bytes <= 256 * kib ? bytes : 0;
}

}  // namespace shmsim
