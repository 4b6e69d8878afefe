// The interface between a family of benchmark operations and the rest of the program.
//
// To add a family, add a file to this folder, its operations to `Op`, and a line to `family_of`.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/rma/routing.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// Counts of the updates that were checked and lost, where updates are allowed to race.
struct Losses {
  std::size_t checked = 0;
  std::size_t lost = 0;
};

/// What one rank reports after its calls and their check. It is copied as raw bytes.
struct Findings {
  Shape shape;  ///< Only for a collective.
  rma::LastOperations operations;
  std::optional<rma::IovMethod> method;
  bool found_overlap = false;
  Losses losses;
};

/// One rank's part in the calls of an operation. Its functions are collective.
class Exercise {
 public:
  virtual ~Exercise() = default;

  virtual void call() = 0;
  /// Runs between calls, and is not timed.
  virtual void tidy() = 0;
  /// Throws RunError unless calls give the right result.
  virtual void verify() = 0;
  virtual Findings findings() const { return {}; }
};

/// The algorithm or path that executed, after the library's choices and fall-backs.
struct Ran {
  std::string name;
  bool extrapolated = false;
  std::vector<std::string> reasons;  ///< For `explain`, a line each.
};

class Family {
 public:
  virtual ~Family() = default;

  /// `comm` holds the active ranks, and `cache_bytes` is this rank's share of the caches.
  virtual std::unique_ptr<Exercise> prepare(Comm& comm, const Benchmark& benchmark, Content content,
                                            std::size_t cache_bytes) const = 0;

  /// Throws InputError if that many ranks cannot run the benchmark.
  virtual void validate(const Benchmark& /*benchmark*/, int /*ranks*/) const {}
  /// The workload parameters that `--set` can change.
  virtual std::span<const Parameter> parameters() const { return {}; }
  /// Whether `--bytes` applies to the operation.
  virtual bool has_size(Op /*op*/) const { return true; }
  /// The bytes of private memory that a rank needs.
  virtual std::size_t memory_needed(const Benchmark& /*benchmark*/, int /*rank*/, int /*ranks*/,
                                    std::size_t /*cache_bytes*/) const {
    return 0;
  }

  /// How many ranks take part, starting from rank 0. The job's other ranks stay idle.
  virtual int active_ranks(const Benchmark& /*benchmark*/, int ranks) const { return ranks; }
  /// Whether this rank's times enter the result.
  virtual bool keeps_time(const Benchmark& /*benchmark*/, int /*rank*/) const { return true; }
  /// The time of a call is divided by this number.
  virtual int operations_per_call(const Benchmark& /*benchmark*/, int /*ranks*/) const { return 1; }
  /// Whether the calls keep the ranks in step, so that no barrier need separate them.
  virtual bool keeps_in_step(const Benchmark& /*benchmark*/) const { return false; }
  /// The most calls to spend on warm-up, and again on timing. It bounds the cost of a large job.
  virtual int affordable_calls(const Benchmark& /*benchmark*/, int ranks) const {
    return std::max(4, (1 << 19) / ranks);
  }

  virtual Ran ran(const Benchmark& /*benchmark*/, const Library& /*library*/,
                  std::span<const Findings> /*of_each_rank*/) const {
    return {};
  }
};

const Family& point_to_point_family();
const Family& collective_family();
const Family& communicator_family();
const Family& contiguous_family();
const Family& gups_family();
const Family& strided_family();

inline const Family& family_of(Op op) {
  if (op < Op::barrier) return point_to_point_family();
  if (op < Op::comm_split) return collective_family();
  if (op < Op::put) return communicator_family();
  if (op < Op::gups) return contiguous_family();
  return op == Op::gups ? gups_family() : strided_family();
}

/// The parameter of any family that has this name, or null.
const Parameter* find_workload_parameter(std::string_view name);
std::vector<const Parameter*> workload_parameters();

/// Returns the number, or the index of the word among the parameter's words. Throws InputError.
std::size_t parse_workload_value(const Parameter& parameter, std::string_view text);
/// The value that the benchmark gives the parameter, or else the parameter's default.
std::size_t value_in(const Benchmark& benchmark, const Parameter& parameter);

/// The same for a parameter whose values are words. They must be in the order of `Enum`.
template <class Enum>
Enum word_in(const Benchmark& benchmark, const Parameter& parameter) {
  return static_cast<Enum>(value_in(benchmark, parameter));
}

}  // namespace shmsim
