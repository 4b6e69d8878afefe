// How a library does one-sided communication. docs/libraries.md describes each setting.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "shmsim/base/units.hpp"

namespace shmsim::rma {

/// How an operation reaches its target. A library takes the first whose conditions hold.
enum class Path : std::uint8_t { direct, cma, rdma, message };
inline constexpr std::array<std::string_view, 4> path_names{"direct", "cma", "rdma", "message"};
inline constexpr std::array<std::string_view, 4> path_summaries{
    "The origin's loads and stores, on memory that it has mapped",
    "The kernel copies, with one system call for each segment",
    "The network card reads and writes registered memory; simulated only",
    "A request that the target carries out once it is inside the library"};

/// The conditions on which the choice of a path may depend.
enum class PathCondition : std::uint8_t {
  same_node,
  other_node,
  mapped,
  cma,
  put_or_get,
  predefined,
  no_fallback,
  enabled,
  small,
  target_ready,
  never,
};
inline constexpr std::array<std::string_view, 11> path_condition_names{
    "same_node",   "other_node", "mapped", "cma",          "put_or_get", "predefined",
    "no_fallback", "enabled",    "small",  "target_ready", "never"};

class PathConditions {
 public:
  constexpr PathConditions() = default;
  constexpr explicit PathConditions(unsigned bits) : bits_(bits) {}
  constexpr PathConditions(std::initializer_list<PathCondition> conditions) {
    for (const PathCondition condition : conditions) add(condition);
  }

  constexpr void add(PathCondition condition, bool holds = true) {
    bits_ |= static_cast<unsigned>(holds) << static_cast<unsigned>(condition);
  }
  constexpr bool includes(PathConditions others) const { return (others.bits_ & ~bits_) == 0; }
  /// A bit for each condition, by its value.
  constexpr unsigned bits() const { return bits_; }

 private:
  unsigned bits_ = 0;
};

/// The mechanism that makes accumulates to the same element atomic.
enum class Guard : std::uint8_t { atomics, target_lock, window_lock, striped_locks };
inline constexpr std::array<std::string_view, 4> guard_names{"atomics", "target_lock",
                                                             "window_lock", "striped_locks"};

/// Whether locks, posts and completions use control words in memory, or messages.
enum class Signals : std::uint8_t { words, messages };
inline constexpr std::array<std::string_view, 2> signals_names{"words", "messages"};

struct Policy {
  /// The library's own conditions for each path but the last, beyond those of the hardware.
  std::array<PathConditions, 3> conditions{};
  bool fast_path = true;
  std::size_t fast_limit = gib;
  bool fallback = false;
  bool post_flag = true;
  bool reads_alloc_shm = true;
  std::size_t registrations = 1024;

  Guard guard = Guard::striped_locks;
  std::size_t stripes = 64;
  std::size_t stripe_bytes = 16 * kib;
  Signals signals = Signals::words;

  Cycles operation{30};
  Cycles synchronisation{10};
  Cycles datatype{60};
  Cycles segment{6};
};

enum class StridedMethod : std::uint8_t { direct, iov };
inline constexpr std::array<std::string_view, 2> strided_method_names{"DIRECT", "IOV"};

enum class IovMethod : std::uint8_t { automatic, conservative, batched, direct };
inline constexpr std::array<std::string_view, 4> iov_method_names{"AUTO", "CONSRV", "BATCHED",
                                                                  "DIRECT"};

/// ARMCI-MPI's environment variables.
struct ArmciPolicy {
  StridedMethod strided_method = StridedMethod::direct;
  IovMethod iov_method = IovMethod::batched;
  std::size_t batched_limit = 0;
  bool iov_checks = false;
  bool use_win_allocate = true;
  bool use_alloc_shm = true;
  bool rma_atomicity = false;
  bool debug_alloc = false;
  bool verbose = false;
};

}  // namespace shmsim::rma
