#include "simulators.hpp"

#include <fmt/core.h>

#include "shmsim/native/cpus.hpp"

namespace shmsim::bench {
namespace {

double seconds_on_one_core(std::initializer_list<Command> parts) {
  const unsigned cpu = native::Cpus::of_host().threads().back();
  Command command{"taskset", "--cpu-list", std::to_string(cpu)};
  for (const Command& part : parts) command.insert(command.end(), part.begin(), part.end());
  return run(command).seconds;
}

}  // namespace

double time_ours(const Point& point, const Command& where) {
  return seconds_on_one_core(
      {{SHMSIM, "simulate", "--jobs=1", "--format=csv", fmt::format("--op={}", point.twin.op),
        fmt::format("--algorithm={}", point.twin.ours),
        fmt::format("--set=barrier={}", barrier.ours), fmt::format("--ranks={}", point.ranks),
        fmt::format("--bytes={}", point.bytes), fmt::format("--iterations={}", point.iterations)},
       where});
}

double time_smpi(const Point& point, int warm_up, const Command& where) {
  return seconds_on_one_core(
      {{SMPI_MAIN, SMPI_PEER, "--cfg=smpi/privatization:no", "--cfg=smpi/simulate-computation:no",
        "--cfg=smpi/wtime:0", "--cfg=surf/precision:1e-9", "--cfg=network/model:SMPI",
        fmt::format("--cfg=smpi/np:{}", point.ranks),
        fmt::format("--cfg=smpi/barrier:{}", barrier.smpi),
        fmt::format("--cfg=smpi/{}:{}", point.twin.op, point.twin.smpi)},
       where,
       {std::string(point.twin.op), "reused",
        fmt::format("{}:{}:{}", point.bytes, warm_up, point.iterations)}});
}

}  // namespace shmsim::bench
