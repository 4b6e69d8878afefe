// What `place` needs of a workload: its time under a placement, and who talks to whom.
#pragma once

#include "shmsim/scenarios/page/page.hpp"
#include "shmsim/scenarios/place/traffic.hpp"

namespace shmsim {

class Application {
 public:
  /// An estimate only has to put placements in the right order.
  enum class Precision : std::uint8_t { estimate, exact };

  virtual ~Application() = default;

  /// Where it runs and with what, under a placement that is named as a user would type it.
  virtual ResolvedCase placed(const std::string& placement) const = 0;
  virtual Measurement measure(const std::string& placement, Precision precision) const = 0;
  virtual TrafficMatrix traffic() const = 0;
  virtual Portrait portray(const std::string& placement, std::string title) const = 0;
};

/// The calls of a benchmark.
class BenchmarkApplication final : public Application {
 public:
  explicit BenchmarkApplication(ResolvedCase resolved) : resolved_(std::move(resolved)) {}

  ResolvedCase placed(const std::string& placement) const override;
  Measurement measure(const std::string& placement, Precision precision) const override;
  TrafficMatrix traffic() const override { return traffic_of(resolved_); }
  Portrait portray(const std::string& placement, std::string title) const override {
    return portrait_of(placed(placement), std::move(title));
  }

 private:
  ResolvedCase resolved_;
};

}  // namespace shmsim
