// Cross-memory attach: the kernel copies between the private memories of two ranks.
#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

#include "shmsim/native/job.hpp"

namespace shmsim::native {

class Cma {
 public:
  /// Collective. Proves that each process id names its rank, and tries both directions.
  explicit Cma(const Job& job);

  /// 0 if every rank's transfers worked; otherwise an `errno`, the same on all ranks.
  int refusal() const { return refusal_; }

  // Both throw RunError.
  void read(Bytes to, int rank, RemoteAddress from) const;
  void write(int rank, RemoteAddress to, ConstBytes from) const;

 private:
  std::vector<pid_t> processes_;
  int refusal_ = 0;
};

/// The likely cause of a refusal, and its remedy. Empty for 0.
std::string explain_cma_refusal(int refusal);

}  // namespace shmsim::native
