// MPI's one-sided communication, on either back end. docs/libraries.md is the guide.
//
// An operation may return before it is complete. Its buffers must not be reused until a flush or
// the end of the epoch. An operation outside the target's memory or outside an epoch throws
// RunError.
#pragma once

#include <memory>
#include <span>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/rma/operation.hpp"
#include "shmsim/algorithms/rma/routing.hpp"

namespace shmsim::rma {

/// The options of a window. They must be the same on all ranks.
struct Hints {
  /// Overrides the library's choice of path, wherever the hardware allows it.
  std::optional<Path> path;
  /// MPI's info key: whether allocated memory may be shared.
  bool alloc_shm = true;
};

class Window {
 public:
  // Collective. Sizes may differ between ranks. The communicator may span nodes.

  /// If the memory is allocated as shared, it is real regardless of `content`.
  static std::unique_ptr<Window> allocate(Comm& comm, std::size_t bytes, Content content,
                                          const Hints& hints = {});
  /// Creates a window over existing private memory, which must outlive the window.
  static std::unique_ptr<Window> create(Comm& comm, Bytes memory, const Hints& hints = {});

  /// Not collective, so all ranks must have closed their epochs. A barrier or `free` ensures that.
  virtual ~Window() = default;
  /// Collective. Completes all operations. Afterwards the window may only be destroyed.
  virtual void free() = 0;

  /// This rank's part of the window's memory.
  virtual Bytes memory() const = 0;
  virtual const LastOperations& last_operations() const = 0;

  // Operations. Accumulates are atomic for each element, and in order between two ranks.

  virtual void issue(const Operation& operation) = 0;

  void put(ConstBytes data, Target to) { issue({.target = to, .data = data}); }
  void get(Bytes result, Target from) {
    issue({.kind = Operation::Kind::get, .target = from, .result = result});
  }
  void accumulate(ConstBytes data, Target to, Type type, Update update) {
    get_accumulate(data, {}, to, type, update);
  }
  /// `result` receives the target's previous contents. For `no_op`, `data` may be empty.
  void get_accumulate(ConstBytes data, Bytes result, Target at, Type type, Update update) {
    issue({Operation::Kind::accumulate, update, type, at, data, result});
  }
  /// Uses only the first element of each buffer.
  void fetch_and_op(ConstBytes operand, Bytes result, Target at, Type type, Update update) {
    get_accumulate(operand.first(operand.empty() ? 0 : size_of(type)), result.first(size_of(type)),
                   at, type, update);
  }
  void compare_and_swap(std::uint64_t expected, std::uint64_t desired, std::uint64_t& previous,
                        Target at) {
    issue({Operation::Kind::accumulate, Update::replace, Type::int64, at, bytes_of(desired),
           writable_bytes_of(previous), nullptr, expected});
  }

  // Active targets.

  enum class AfterFence : std::uint8_t { another_epoch, nothing };
  /// Collective.
  virtual void fence(AfterFence after = AfterFence::another_epoch) = 0;
  virtual void post(std::span<const int> origins) = 0;
  /// Blocks until each target has posted.
  virtual void start(std::span<const int> targets) = 0;
  virtual void complete() = 0;
  virtual void wait() = 0;

  // Passive targets.

  /// `unchecked` is MPI_MODE_NOCHECK: the caller knows of no conflicting lock, so none is taken.
  enum class LockCheck : std::uint8_t { checked, unchecked };
  virtual void lock(int target, Lock lock, LockCheck lock_check = LockCheck::checked) = 0;
  virtual void unlock(int target) = 0;
  virtual void lock_all(LockCheck lock_check = LockCheck::checked) = 0;
  virtual void unlock_all() = 0;
  /// Completes the operations on `target`, or on all targets if it is empty.
  virtual void flush(std::optional<int> target = {}) = 0;
  /// Completes operations at the origin only, so that their buffers can be reused.
  virtual void flush_local(std::optional<int> target = {}) = 0;

  /// Serves the requests that have arrived, as a call of MPI_Iprobe would.
  virtual void progress() = 0;
};

}  // namespace shmsim::rma
