// A family of operations: all that the rest of the program needs to know about them.
//
// Another family is a file in this folder, its operations in `Op`, and a line in `family_of`.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/rma/routing.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// Of updates that are allowed to race.
struct Losses {
  std::size_t checked = 0;
  std::size_t lost = 0;
};

/// What one rank knows after its calls and their check. It travels as its bytes.
struct Findings {
  Shape shape;  ///< Of a collective.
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
  /// Between calls, untimed.
  virtual void tidy() = 0;
  /// Throws RunError unless calls give the right result.
  virtual void verify() = 0;
  virtual Findings findings() const { return {}; }
};

/// What executed, after the library's choices and fall-backs.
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
  /// What `--set` can change about the work.
  virtual std::span<const Parameter> parameters() const { return {}; }
  /// If not, `--bytes` means nothing to the operation.
  virtual bool has_size(Op /*op*/) const { return true; }
  /// A rank's private memory.
  virtual std::size_t memory_needed(const Benchmark& /*benchmark*/, int /*rank*/, int /*ranks*/,
                                    std::size_t /*cache_bytes*/) const {
    return 0;
  }

  /// The ranks from 0 on that take part. The others of a job stay idle.
  virtual int active_ranks(const Benchmark& /*benchmark*/, int ranks) const { return ranks; }
  /// Whether a rank's times count.
  virtual bool keeps_time(const Benchmark& /*benchmark*/, int /*rank*/) const { return true; }
  /// What the time of a call is divided by.
  virtual int operations_per_call(const Benchmark& /*benchmark*/, int /*ranks*/) const { return 1; }
  /// Whether the calls keep the ranks in step, so that no barrier need separate them.
  virtual bool keeps_in_step(const Benchmark& /*benchmark*/) const { return false; }
  /// Of a large job: the most calls that are spent on warming up, and on a steady result.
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

/// A number, or the position of a word. Throws InputError.
std::size_t parse_workload_value(const Parameter& parameter, std::string_view text);
/// As the benchmark sets it, or its preset.
std::size_t value_in(const Benchmark& benchmark, const Parameter& parameter);

/// The same for words, which are in the order of the enumeration.
template <class Enum>
Enum word_in(const Benchmark& benchmark, const Parameter& parameter) {
  return static_cast<Enum>(value_in(benchmark, parameter));
}

}  // namespace shmsim
