// The synchronisation between ranks that opens and closes epochs.
#pragma once

#include <memory>
#include <span>

#include "shmsim/algorithms/rma/direct_access.hpp"

namespace shmsim::rma {

class EpochSync {
 public:
  virtual ~EpochSync() = default;

  virtual void lock(int target, Lock lock) = 0;
  virtual void unlock(int target, Lock lock) = 0;

  virtual void post(int origin) = 0;
  virtual void await_post(int target) = 0;
  virtual void complete(int target) = 0;
  virtual void await_completions(std::span<const int> origins) = 0;
};

/// With `Signals::messages`, every rank must serve requests, since the target grants the locks.
std::unique_ptr<EpochSync> make_epoch_sync(Signals signals, Comm& comm,
                                           const WindowMemory& window_memory,
                                           DirectAccess& direct_access);

}  // namespace shmsim::rma
