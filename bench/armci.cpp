// Checks whether the simulator ranks ARMCI's strided methods as the real ARMCI-MPI does on this
// host.
#include <fmt/ranges.h>

#include "comparisons.hpp"
#include "rank_pair.hpp"
#include "ratios.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::bench {
namespace {

constexpr std::array<std::string_view, 3> methods{"DIRECT", "BATCHED", "CONSRV"};
/// A time for each of `methods`.
using MethodTimes = std::array<double, methods.size()>;
using MethodsBySize = std::map<std::size_t, MethodTimes>;
/// Two measured times whose ratio is below this count as a tie.
constexpr double tie = 1.15;

struct MpiLibrary {
  std::string_view library;
  Command (*launch)(const Command&);
  std::string program;
  Command settings;  ///< The settings in which the installed library differs from its profile.
};

/// Sets every variable, because the installed ARMCI-MPI has other defaults than shmsim's profiles.
Command variables_for(std::string_view method) {
  return {fmt::format("ARMCI_STRIDED_METHOD={}", method == "DIRECT" ? "DIRECT" : "IOV"),
          fmt::format("ARMCI_IOV_METHOD={}", method), "ARMCI_RMA_ATOMICITY=0"};
}

MethodsBySize measure(RankPair& ranks, const MpiLibrary& mpi, std::size_t segment,
                      const Sizes& sizes, int rounds) {
  std::vector<Side> sides;
  for (const std::string_view method : methods) {
    Command command = variables_for(method);
    command.insert(command.begin(), "env");
    command.insert(command.end(),
                   {mpi.program, std::to_string(segment), std::to_string(2 * segment)});
    sides.push_back(ranks.peer(mpi.launch(command)));
  }
  MethodsBySize medians;
  for (const auto& [bytes, runs] : ranks.run_rounds(sides, sizes, rounds)) {
    for (std::size_t method = 0; method < methods.size(); ++method) {
      medians[bytes][method] = median(samples_of(runs, method));
    }
  }
  return medians;
}

MethodsBySize predict(const MpiLibrary& mpi, std::size_t segment, const Sizes& sizes) {
  MethodsBySize times;
  for (std::size_t method = 0; method < methods.size(); ++method) {
    Command command{SHMSIM,
                    "simulate",
                    "--format=csv",
                    "--op=strided",
                    "--iterations=8",
                    fmt::format("--library={}", mpi.library),
                    fmt::format("--bytes={}", fmt::join(sizes, ",")),
                    fmt::format("--set=segment={}", segment)};
    command.insert(command.end(), mpi.settings.begin(), mpi.settings.end());
    for (const std::string& variable : variables_for(methods[method])) {
      command.push_back("--set=" + variable);
    }
    for (const Row& row : run(command).rows) {
      times[parse_size(row.at("bytes"))][method] = parse_number(row.at("latency_us"));
    }
  }
  return times;
}

struct Agreement {
  int ordered = 0;
  int agreed = 0;

  /// Returns the pairs that are predicted the wrong way round.
  std::string add(const MethodTimes& real, const MethodTimes& predicted) {
    std::string wrong;
    for (std::size_t fast = 0; fast < methods.size(); ++fast) {
      for (std::size_t slow = 0; slow < methods.size(); ++slow) {
        if (real[slow] < tie * real[fast]) continue;
        ++ordered;
        if (predicted[fast] < predicted[slow]) {
          ++agreed;
        } else {
          wrong += fmt::format(" really {} < {}", methods[fast], methods[slow]);
        }
      }
    }
    return wrong;
  }
};

}  // namespace

void compare_methods_with_armci(const Options& options) {
  if (!options.includes("put")) return;
  RankPair ranks;
  // Debian's MPICH goes through UCX even within a node, and then sends a derived type as a message.
  const MpiLibrary over_ucx{"mpich-4", mpich, MPICH_ARMCI, {"--set=rma_direct=predefined"}};
  for (const MpiLibrary& mpi : {MpiLibrary{"openmpi-4.1", open_mpi, OPENMPI_ARMCI}, over_ucx}) {
    fmt::print("\nA strided put over {}, 2 ranks, in us: the real ARMCI-MPI | predicted\n",
               mpi.library);
    fmt::print("segment  count {0:>9} | {0:>9}\n", fmt::join(methods, " "));
    Agreement agreement;
    for (const std::size_t segment : {256, 4096}) {
      const Sizes sizes{2 * segment, 8 * segment, 64 * segment, 512 * segment};
      const MethodsBySize real = measure(ranks, mpi, segment, sizes, options.rounds);
      const MethodsBySize predicted = predict(mpi, segment, sizes);
      for (const std::size_t bytes : sizes) {
        fmt::print("{:7} {:6} {:9.2f} | {:9.2f}{}\n", segment, bytes / segment,
                   fmt::join(real.at(bytes), " "), fmt::join(predicted.at(bytes), " "),
                   agreement.add(real.at(bytes), predicted.at(bytes)));
      }
    }
    fmt::print("The order is right for {} of the {} pairs that really differ by {:.0f}% or more.\n",
               agreement.agreed, agreement.ordered, 100 * (tie - 1));
    ranks.report_moves();
  }
}

}  // namespace shmsim::bench
