#include "shmsim/native/cpus.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <hwloc.h>

#include "shmsim/base/posix.hpp"

namespace shmsim::native {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap empty_bitmap() {
  return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

}  // namespace

const Cpus& Cpus::of_host() {
  static const Cpus cpus;
  return cpus;
}

Cpus::Cpus() : topology_(nullptr, hwloc_topology_destroy) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) fail("start hwloc");
  topology_.reset(topology);
  const Bitmap allowed = empty_bitmap();
  if (hwloc_topology_load(topology) != 0 ||
      hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_PROCESS) != 0 ||
      hwloc_topology_restrict(topology, allowed.get(), 0) != 0) {
    fail("discover this host's cores");
  }

  // Each pair is a thread's index within its core, and its OS number.
  std::vector<std::pair<unsigned, unsigned>> ordered;
  for (hwloc_obj_t thread = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); thread != nullptr;
       thread = thread->next_cousin) {
    const unsigned place = thread->parent->type == HWLOC_OBJ_CORE ? thread->sibling_rank : 0;
    if (place == 0) ++cores_;
    ordered.emplace_back(place, thread->os_index);
  }
  std::ranges::sort(ordered);
  for (const auto& [place, thread] : ordered) threads_.push_back(thread);
}

int Cpus::pin(unsigned thread) const {
  // If its environment makes hwloc describe another machine, it binds nothing but reports success.
  if (hwloc_topology_is_thissystem(topology_.get()) == 0) return ENOTSUP;
  const Bitmap only = empty_bitmap();
  hwloc_bitmap_only(only.get(), thread);
  return hwloc_set_cpubind(topology_.get(), only.get(), HWLOC_CPUBIND_THREAD) == 0 ? 0 : errno;
}

}  // namespace shmsim::native
