#include "shmsim/sim/simulation.hpp"

#include <set>

#include "shmsim/base/errors.hpp"

namespace shmsim::sim {

void run(const Topology& topology, const Parameters& parameters, const Placement& placement,
         const std::function<void(Transport&)>& body, const Options& options) {
  std::set<int> threads;
  for (const Location& location : placement) {
    if (!threads.insert(location.thread).second) {
      throw InputError("two ranks share hardware thread {}, and time-sharing is not simulated",
                       location.thread);
    }
  }
  if (placement.empty()) return;

  Node node(topology, parameters, placement, options);
  Kernel kernel(static_cast<int>(placement.size()), [&](int rank) {
    Transport transport(node, kernel, rank);
    body(transport);
  });
  kernel.run();
}

}  // namespace shmsim::sim
