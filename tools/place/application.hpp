// What `place` needs from a workload: its time under a placement, and its communication matrix.
#pragma once

#include "shmsim/models/machine/binding.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/place/traffic.hpp"

namespace shmsim {

class Application {
 public:
  /// An estimate only has to put placements in the right order.
  enum class Precision : std::uint8_t { estimate, exact };

  explicit Application(ResolvedCase resolved) : resolved_(std::move(resolved)) {}
  virtual ~Application() = default;

  /// The workload's case under a placement, which is given as a user would type it.
  ResolvedCase placed(const std::string& placement) const;
  Bindings bindings(const std::string& placement) const;
  const Machine& machine() const { return *resolved_.machine; }
  /// The number of cores of each rank. It is the same in every placement that is tried.
  std::vector<int> cores_per_rank() const;

  virtual Measurement measure(const std::string& placement, Precision precision) const = 0;
  virtual TrafficMatrix traffic() const = 0;

 protected:
  ResolvedCase resolved_;
};

/// A workload that consists of the calls of a benchmark.
class BenchmarkApplication final : public Application {
 public:
  using Application::Application;

  Measurement measure(const std::string& placement, Precision precision) const override;
  TrafficMatrix traffic() const override { return traffic_of(resolved_); }
};

}  // namespace shmsim
