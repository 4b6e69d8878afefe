#include "shmsim/tools/calibrate/advice.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "shmsim/base/text.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {
namespace {

using Equations = std::vector<Equation>;
using Names = std::vector<std::string>;

/// Benchmarks on more ranks would take too long to simulate.
constexpr int max_advised_ranks = 16;
constexpr std::size_t page_width = 100;
constexpr std::array sizes{std::size_t{8}, 4 * kib, 64 * kib, 4 * mib};

/// One run of a benchmark over its range of sizes.
struct BenchmarkRun {
  const Op* op;
  int ranks;
  std::string placement;
  std::string launch;  ///< The arguments of mpirun, with `{0}` for the program.
  Equations equations;
};

std::vector<BenchmarkRun> runs_on(const Topology& topology) {
  std::vector<BenchmarkRun> runs;
  for (const auto& [level, partner] : partners_of_first(topology)) {
    for (const Op* op : {find_op("pingpong"), find_op("bandwidth")}) {
      // The bandwidth benchmark is expensive to simulate, and gives much the same information at
      // any distance. So only the nearest pair runs it.
      if (op->name() == "bandwidth" && runs.size() > 1) continue;
      runs.push_back(
          {op, 2, fmt::format("cores:0+{}", partner.core),
           fmt::format("--bind-to none -np 1 hwloc-bind pu:0 {{0}} : -np 1 hwloc-bind pu:{} {{0}}",
                       partner.thread)});
    }
  }
  const int ranks = std::min(max_advised_ranks, static_cast<int>(topology.cores.size()));
  for (const std::string_view policy : {"core", "socket"}) {
    if (ranks < 2 || (policy == "socket" && topology.sockets == 1)) continue;
    for (const Op* op : {find_op("bcast"), find_op("gather"), find_op("allreduce")}) {
      runs.push_back({op, ranks, std::string(policy),
                      fmt::format("-np {} --map-by {} --bind-to core {{0}}", ranks, policy)});
    }
  }
  return runs;
}

void find_equations(std::vector<BenchmarkRun>& runs, const Unknowns& unknowns, const Values& values,
                    Case asked, Resolver& resolver, const Controls& controls) {
  std::vector<DataPoint> data;
  asked.benchmark.iterations = 2;
  for (const BenchmarkRun& run : runs) {
    for (const std::size_t bytes : sizes) {
      asked.benchmark.op = run.op;
      asked.benchmark.bytes = bytes;
      asked.ranks = run.ranks;
      asked.placement.text = run.placement;
      data.push_back(data_point_of(resolver.resolve_one(asked), "", 1, 1));
    }
  }
  const FitPlan only_slopes{.start = values, .is_exhaustive = true};
  for (const Equation& equation : fit(unknowns, data, only_slopes, {}, controls).equations) {
    runs[equation.point / sizes.size()].equations.push_back(equation);
  }
}

std::string_view osu_name_of(const Op* op) {
  if (op->name() == "pingpong") return "latency";
  return op->name() == "bandwidth" ? "bw" : op->name();
}

std::string command_of(const BenchmarkRun& run, const std::string& library) {
  if (library == profile_names().front()) {
    return fmt::format("shmsim run --op {} --ranks {} --placement {} --bytes {}..{} --format csv\n",
                       run.op->name(), run.ranks, run.placement, sizes.front(),
                       format_size(sizes.back()));
  }
  const std::string program =
      fmt::format("osu_{} -m {}:{}", osu_name_of(run.op), sizes.front(), sizes.back());
  return fmt::format("echo '# shmsim: library={} ranks={} placement={}'\nmpirun {}\n", library,
                     run.ranks, run.placement, fmt::format(fmt::runtime(run.launch), program));
}

/// Lists the names after `lead`, wrapped to the page width. Empty if there are no names.
std::string paragraph(std::string_view lead, const Names& names, std::string_view indent) {
  if (names.empty()) return {};
  std::string text;
  std::string line(lead);
  for (const std::string& name : names) {
    if (line.size() + name.size() + 2 > page_width) text += std::exchange(line, indent) + '\n';
    line += fmt::format(" {}{}", name, &name == &names.back() ? "" : ",");
  }
  return text + line + '\n';
}

class Uncertainty {
 public:
  Uncertainty(Equations equations, std::size_t unknowns)
      : equations_(std::move(equations)), deviations_(deviations(equations_, unknowns)) {}

  bool determines(std::size_t unknown) const {
    return deviations_[unknown] <= determined_deviation;
  }

  Uncertainty with(const BenchmarkRun& run) const {
    Equations joined = equations_;
    joined.insert(joined.end(), run.equations.begin(), run.equations.end());
    return {std::move(joined), deviations_.size()};
  }

  /// The total uncertainty beyond the limit, summed over the unknowns. It is 0 if all are
  /// determined.
  double excess() const {
    double sum = 0;
    for (const double deviation : deviations_) {
      sum += std::max(0.0, std::log(deviation / determined_deviation));
    }
    return sum;
  }

 private:
  Equations equations_;
  std::vector<double> deviations_;
};

template <class Test>
Names names_where(const Unknowns& unknowns, Test test) {
  Names names;
  for (std::size_t index = 0; index < unknowns.size(); ++index) {
    if (test(index)) names.push_back(unknowns[index].name());
  }
  return names;
}

/// Adds the runs to `uncertainty`, most informative first. Returns their commands, up to the last
/// run that determines another unknown.
std::string choose(std::vector<BenchmarkRun> runs, const Unknowns& unknowns,
                   const std::string& library, Uncertainty& uncertainty) {
  std::string script;
  // Commands that have not determined an unknown yet. Some unknowns need several.
  std::string pending;
  while (!runs.empty()) {
    const auto best = std::ranges::min_element(
        runs, {}, [&](const BenchmarkRun& next) { return uncertainty.with(next).excess(); });
    const Uncertainty before = std::exchange(uncertainty, uncertainty.with(*best));
    pending += command_of(*best, library);
    runs.erase(best);
    const Names settled = names_where(unknowns, [&](std::size_t unknown) {
      return uncertainty.determines(unknown) && !before.determines(unknown);
    });
    if (!settled.empty()) script += paragraph("#", settled, "#") + std::exchange(pending, "");
  }
  return script;
}

}  // namespace

std::string name_undetermined(const Unknowns& unknowns, const Fit& fit) {
  const Uncertainty uncertainty(fit.equations, unknowns.size());
  const auto open_and = [&](bool constrained) {
    return names_where(unknowns, [&](std::size_t unknown) {
      return !uncertainty.determines(unknown) && fit.constrained[unknown] == constrained;
    });
  };
  const std::string text =
      paragraph("Not determined, and left as they were:", open_and(false), " ") +
      paragraph("Not determined: fitted, but other values would fit as well:", open_and(true), " ");
  return text.empty() ? "The data determine every parameter that was free.\n" : text;
}

std::string advise(const Unknowns& unknowns, const Fit& fit, const Case& model, Resolver& resolver,
                   const Controls& controls) {
  Uncertainty uncertainty(fit.equations, unknowns.size());
  const auto is_open = [&](std::size_t unknown) { return !uncertainty.determines(unknown); };
  if (names_where(unknowns, is_open).empty()) return {};

  std::vector<BenchmarkRun> runs = runs_on(unknowns.bases().front().topology());
  find_equations(runs, unknowns, fit.values, model, resolver, controls);
  const std::string script =
      choose(std::move(runs), unknowns, resolver.library_of(model)->name(), uncertainty);
  std::string text = paragraph(
      "Not determined by a few more benchmarks either:", names_where(unknowns, is_open), " ");
  if (script.empty()) return text;
  return text + "\nTo determine more, save what these print and add it to --from:\n" + script;
}

}  // namespace shmsim
