// The table of all collective algorithms and queue designs, from which listings, help, tests and
// sweeps are made.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/algorithms/call.hpp"
#include "shmsim/base/parameter.hpp"

namespace shmsim {

class Comm;
struct Algorithm;
struct QueueDesign;
class Arguments;

/// The value of each of an algorithm's parameters, which are set as in `knomial:radix=8`.
class Arguments {
 public:
  struct Value {
    std::string_view name;
    std::size_t number = 0;
    std::string text;

    bool operator==(const Value&) const = default;
  };

  Arguments() = default;
  explicit Arguments(std::vector<Value> values) : values_(std::move(values)) {}

  std::size_t operator[](const Parameter& parameter) const { return find(parameter).number; }
  int integer(const Parameter& parameter) const { return static_cast<int>((*this)[parameter]); }
  const std::string& text(const Parameter& parameter) const { return find(parameter).text; }
  const std::vector<Value>& values() const { return values_; }

  bool operator==(const Arguments&) const = default;

 private:
  const Value& find(const Parameter& parameter) const;

  std::vector<Value> values_;
};

/// An algorithm that is set up on one communicator, with the state that it keeps between calls.
class Plan {
 public:
  virtual ~Plan() = default;
  virtual void run(const Call& call) = 0;
};

/// Makes a plan. All ranks of the communicator do so together, at the algorithm's first call.
class PlanFactory {
 public:
  using Factory = std::function<std::unique_ptr<Plan>(Comm&, const Arguments&)>;

  // An algorithm built from messages is a plain function, which serves every back end.
  PlanFactory(void (*function)(Comm&, const Call&));
  PlanFactory(void (*function)(Comm&, const Call&, const Arguments&));
  explicit PlanFactory(Factory factory) : factory_(std::move(factory)) {}

  std::unique_ptr<Plan> prepare(Comm& comm, const Arguments& arguments) const {
    return factory_(comm, arguments);
  }

  /// If set, the algorithm refuses a communicator that spans nodes.
  bool needs_shared_memory = false;
  /// If set, one plan serves the algorithms of this name in all collectives, if they have the same
  /// arguments. A call then finds the state that a call of another collective has left.
  bool shares_plan = false;

 private:
  Factory factory_;
};

/// Why an algorithm cannot take a call, and which one takes it instead.
struct Refusal {
  std::string_view reason;
  /// The algorithm to use instead, as a user would type it. If it is empty, the call is an input
  /// error.
  std::string_view fallback;
};

struct Algorithm {
  Collective collective;
  std::string_view name;
  std::string_view summary;
  PlanFactory implementation;
  std::vector<Parameter> parameters;
  /// Absent if the algorithm takes every call.
  std::function<std::optional<Refusal>(const Shape&, const Arguments&)> refuses;
};

/// An algorithm with its arguments.
struct Choice {
  const Algorithm* algorithm = nullptr;
  Arguments arguments;

  /// `NAME[:KEY=VALUE...]`, with the arguments that differ from their defaults.
  std::string text() const;

  bool operator==(const Choice&) const = default;
};

class Registry {
 public:
  /// Throws InputError if the collective already has an algorithm of that name.
  void add(Algorithm algorithm);

  /// In the order in which they were added.
  std::vector<const Algorithm*> algorithms(Collective collective) const;

  /// Reads `NAME[:KEY=VALUE...]`. Throws InputError with the valid choices.
  Choice parse(Collective collective, std::string_view text) const;
  /// Parses the value of a parameter that names an algorithm. Returns nothing for `auto`.
  std::optional<Choice> parse_step(const Parameter& parameter, std::string_view text) const;

  /// Throws InputError if there already is a design of that name.
  void add_queue(QueueDesign design);
  /// In the order in which they were added.
  std::vector<const QueueDesign*> queues() const;
  /// Throws InputError with the valid names.
  const QueueDesign& queue(std::string_view name) const;

 private:
  std::deque<Algorithm> algorithms_;  // A deque, because choices hold pointers to its elements.
  std::vector<std::shared_ptr<const QueueDesign>> queues_;
};

/// A back end's function that adds its factories to a copy of `built_in_queues()`.
using AddQueueFactories = void(std::vector<QueueDesign>&);

void add_built_in_queues(Registry& registry, std::initializer_list<AddQueueFactories*> back_ends);

/// What a plugin has added to a registry.
struct Additions {
  std::vector<const Algorithm*> algorithms;
  std::vector<const QueueDesign*> queues;

  bool empty() const { return algorithms.empty() && queues.empty(); }
  void append(const Additions& more);
};

/// Whether the choice, or one of its steps, is one of these algorithms.
bool runs_any_of(const std::vector<const Algorithm*>& algorithms, const Choice& choice,
                 const Registry& registry);

/// Whether the algorithm is composite: its parameters name other algorithms to run as its steps.
bool has_steps(const Algorithm& algorithm);

/// The algorithms that can serve as any step. They have no steps of their own, and accept a group
/// of any size.
std::vector<std::string> plain_algorithms(const Registry& registry, Collective collective);

}  // namespace shmsim
