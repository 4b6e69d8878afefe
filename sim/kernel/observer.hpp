// The events that a simulation reports to an observer. Without an observer they are not computed.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "shmsim/base/units.hpp"

namespace shmsim::sim {

/// All of a rank's time is attributed to one of these activities.
enum class Activity : std::uint8_t {
  software,  ///< The library's instructions, and hits in the rank's own cache.
  line,      ///< Waiting for the transfer of a cache line.
  copy,
  reduction,
  kernel_copy,  ///< A system call, pinning, the kernel's copy, or a page fault.
  queueing,     ///< Waiting behind other ranks for a line, a link or a lock.
  compute,      ///< The application's own work.
  idle,         ///< Spinning until another rank's store arrives.
};
inline constexpr std::array<std::string_view, 8> activity_names{
    "software overhead", "line transfers", "copying", "reduction",
    "kernel copy",       "queueing",       "compute", "idle"};

/// The store that ends a wait. It queued for its line from `issued` until `served`, and was then in
/// transit until the wait ended.
struct Cause {
  int rank = -1;
  Instant issued;
  Instant served;
};

struct LineEvent {
  int rank;
  Instant at;
  std::string_view region;  ///< The allocation's label.
  /// The address of the first byte. It distinguishes allocations with the same label.
  std::uintptr_t address;
  std::size_t offset;  ///< The first byte's offset in the allocation.
  std::size_t bytes;   ///< The bytes all lie in one line.
  bool writing;
  bool missed;
  Duration queued;
  Instant done;  ///< When the rank has the line, or others can see its store.
};

/// An operation of the transport, in the terms of the C++ memory model.
struct MemoryOperation {
  enum class Kind : std::uint8_t {
    /// A load of a control word. The end of a wait and a failed compare-exchange also count.
    load,
    store,
    update,  ///< An atomic read-modify-write of a control word.
    fence,
    poll,  ///< The rank starts polling for a change, which it may never find.
    read,  ///< A read of payload.
    write,
    free,  ///< The allocation is freed, and its address may be reused.
  };

  bool is_on_word() const { return kind <= Kind::update; }

  int rank;
  Kind kind;
  std::memory_order order = std::memory_order_relaxed;
  std::uintptr_t allocation = 0;  ///< The allocation's address.
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::string_view label;  ///< The allocation's label.
};

class Observer {
 public:
  virtual ~Observer() = default;

  /// A rank's intervals are reported in order and without gaps. Only an idle interval has a cause.
  virtual void spent(int /*rank*/, Activity /*activity*/, Instant /*from*/, Instant /*until*/,
                     Cause /*cause*/) {}
  virtual void accessed(const LineEvent& /*event*/) {}
  /// A rank copies or reduces payload, as opposed to a header. `activity` gives the kind of
  /// operation, even for a short copy whose time counts as `software`.
  virtual void moved(int /*rank*/, Activity /*activity*/, std::size_t /*bytes*/) {}
  /// A rank gives a link or a lock work that occupies it for `busy`.
  virtual void loaded(int /*rank*/, std::string_view /*resource*/, Duration /*busy*/) {}
  /// A rank copies `bytes` to or from another NUMA node's pages. Of these, `from_memory` bytes miss
  /// all caches.
  virtual void used_remote_pages(int /*rank*/, std::string_view /*region*/, double /*bytes*/,
                                 double /*from_memory*/) {}
  /// Operations on one word are reported in the order in which they take effect. The rank then
  /// pauses for the returned time, as if it had been interrupted.
  virtual Duration performed(const MemoryOperation& /*operation*/) { return {}; }
};

}  // namespace shmsim::sim
