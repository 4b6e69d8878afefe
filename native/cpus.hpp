// The host's hardware threads that this process may use.
#pragma once

#include <memory>
#include <vector>

struct hwloc_topology;

namespace shmsim::native {

class Cpus {
 public:
  /// The topology is discovered once, at the first call.
  static const Cpus& of_host();

  int cores() const { return cores_; }
  /// The operating system's numbers for the threads: first one thread of each core, then a second
  /// of each, and so on.
  const std::vector<unsigned>& threads() const { return threads_; }

  /// Confines this process to one hardware thread. Returns 0, or an `errno`.
  int pin(unsigned thread) const;

 private:
  Cpus();

  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> topology_;
  int cores_ = 0;
  std::vector<unsigned> threads_;
};

}  // namespace shmsim::native
