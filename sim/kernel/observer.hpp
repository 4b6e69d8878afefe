// What a simulation tells to whoever watches it. Without an observer none of this is computed.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "shmsim/base/units.hpp"

namespace shmsim::sim {

/// Every moment of a rank's life is one of these.
enum class Activity : std::uint8_t {
  software,  ///< The library's instructions, and hits in the own cache.
  line,      ///< A line travels.
  copy,
  reduction,
  kernel_copy,  ///< A system call, pinning, the kernel's copy, or a page fault.
  queueing,     ///< Behind others for a line, a link or a lock.
  compute,      ///< The application's own work.
  idle,         ///< Spinning until another rank's store arrives.
};
inline constexpr std::array<std::string_view, 8> activity_names{
    "software overhead", "line transfers", "copying", "reduction",
    "kernel copy",       "queueing",       "compute", "idle"};

/// The store that ends a wait. It was issued, queued for its line until `served`, and then
/// travelled until the wait ended.
struct Cause {
  int rank = -1;
  Instant issued;
  Instant served;
};

struct LineEvent {
  int rank;
  Instant at;
  std::string_view region;  ///< The allocation's label.
  std::uintptr_t address;   ///< Of the first byte. Tells allocations with one label apart.
  std::size_t offset;       ///< The same within the allocation.
  std::size_t bytes;        ///< All in one line.
  bool writing;
  bool missed;
  Duration queued;
  Instant done;  ///< When the rank has the line, or others can see its store.
};

/// Something that a rank has asked of its transport, as the language's memory model sees it.
struct Operation {
  enum class Kind : std::uint8_t {
    load,  ///< Of a control word; also the end of a wait, and a compare-exchange that fails.
    store,
    update,  ///< Reads and writes a control word at once.
    fence,
    poll,  ///< The rank begins to look for a change, which it may never find.
    read,  ///< Of payload.
    write,
    free,  ///< The allocation ends, and its address may be used again.
  };

  bool is_on_word() const { return kind <= Kind::update; }

  int rank;
  Kind kind;
  std::memory_order order = std::memory_order_relaxed;
  std::uintptr_t allocation = 0;  ///< Its address.
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::string_view label;  ///< The allocation's.
};

class Observer {
 public:
  virtual ~Observer() = default;

  /// A rank's intervals come in order and without gaps. Only an idle one has a cause.
  virtual void spent(int /*rank*/, Activity /*activity*/, Instant /*from*/, Instant /*until*/,
                     Cause /*cause*/) {}
  virtual void accessed(const LineEvent& /*event*/) {}
  /// A rank copies or reduces payload, as opposed to a header. The activity is that of a long pass.
  virtual void moved(int /*rank*/, Activity /*activity*/, std::size_t /*bytes*/) {}
  /// A link or a lock is given work for `busy`.
  virtual void loaded(int /*rank*/, std::string_view /*resource*/, Duration /*busy*/) {}
  /// A rank copies `bytes` to or from another NUMA node's pages; `from_memory` miss all caches.
  virtual void used_remote_pages(int /*rank*/, std::string_view /*region*/, double /*bytes*/,
                                 double /*from_memory*/) {}
  /// Operations on one word come in the order in which they take effect. Returns a time for which
  /// the rank then pauses, as if it had been interrupted.
  virtual Duration performed(const Operation& /*operation*/) { return {}; }
};

}  // namespace shmsim::sim
