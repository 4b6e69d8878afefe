#include "shmsim/native/system.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim::native {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::size_t host_available() {
  constexpr std::string_view key = "MemAvailable:";
  std::ifstream meminfo("/proc/meminfo");
  for (std::string line; std::getline(meminfo, line);) {
    if (line.starts_with(key)) return std::stoull(line.substr(key.size())) * kib;
  }
  throw RunError("cannot read MemAvailable in /proc/meminfo: a native run needs /proc");
}

/// Returns the smallest number in any file called `name`, in the folders from `folder` down to its
/// subfolder `group`.
std::size_t least_limit(std::filesystem::path folder, const std::filesystem::path& group,
                        std::string_view name) {
  std::size_t least = unlimited;
  for (const std::filesystem::path& step : group) {
    folder /= step.relative_path();
    std::size_t limit = 0;
    if (std::ifstream(folder / name) >> limit) least = std::min(least, limit);
  }
  return least;
}

std::size_t control_group_limit() {
  std::size_t least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      least = std::min(least, least_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (controllers == "memory") {
      least = std::min(least, least_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

}  // namespace

Bytes map(std::size_t bytes, int flags, const Descriptor& file) {
  void* start = mmap(nullptr, std::max<std::size_t>(bytes, 1), PROT_READ | PROT_WRITE, flags,
                     file.number(), 0);
  if (start == MAP_FAILED) fail(fmt::format("map {} bytes of memory", bytes));
  return {static_cast<std::byte*>(start), bytes};
}

void unmap(Bytes mapping) {
  if (mapping.data() != nullptr) munmap(mapping.data(), std::max<std::size_t>(mapping.size(), 1));
}

InheritedMemory::InheritedMemory(std::size_t bytes)
    : Bytes(map(bytes, MAP_SHARED | MAP_ANONYMOUS)) {}

Token random_token() {
  std::uint64_t bits = 0;
  // A request of up to 256 bytes is never cut short.
  if (getrandom(&bits, sizeof(bits), 0) < 0) fail("get a random number");
  return static_cast<Token>(bits >> 1);
}

std::size_t available_memory() {
  static const std::size_t limit = control_group_limit();
  return std::min(host_available(), limit);
}

std::size_t available_shared_memory() {
  rlimit file_size{};
  getrlimit(RLIMIT_FSIZE, &file_size);
  return std::min<std::size_t>(available_memory(), file_size.rlim_cur);
}

}  // namespace shmsim::native
