// Cross-memory attach: the kernel copies between the private memories of two ranks.
#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

#include "shmsim/native/job.hpp"

namespace shmsim::native {

class Cma {
 public:
  /// Collective. Checks that each process id really belongs to its rank, and tries a read and a
  /// write.
  explicit Cma(const Job& job);

  /// Returns 0 if every rank's trial transfers worked. Otherwise returns an `errno`, which is the
  /// same on all ranks.
  int refusal() const { return refusal_; }

  // Both throw RunError.
  void read(Bytes to, int rank, RemoteAddress from) const;
  void write(int rank, RemoteAddress to, ConstBytes from) const;

 private:
  std::vector<pid_t> processes_;
  int refusal_ = 0;
};

/// Returns the likely cause of a refusal and its remedy, or an empty string if `refusal` is 0.
std::string explain_cma_refusal(int refusal);

/// Detects a seccomp filter that kills a process for using CMA, as systemd's filters do by default.
/// If a filter is in force, this tries CMA once in a child process. `Cma` then uses the result,
/// also in children that this process forks later.
void probe_seccomp();

}  // namespace shmsim::native
