#include "shmsim/tools/check/trials.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "shmsim/algorithms/registry.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// Larger buffers would only take longer, since smaller settings and parameters reach the same
/// code.
constexpr std::size_t max_vector_bytes = 300 * kib;
constexpr std::size_t max_buffer_bytes = 600 * kib;

/// Composes maps x -> ax + b modulo 2^16: associative, but sensitive to the order of all operands.
void compose_affine_maps(std::byte* out, const std::byte* left, const std::byte* right,
                         std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(std::uint32_t)) {
    std::uint32_t outer = 0;
    std::uint32_t inner = 0;
    std::memcpy(&outer, left + at, sizeof outer);
    std::memcpy(&inner, right + at, sizeof inner);
    // An even factor would erase the later operands.
    const std::uint32_t factor = (outer >> 16) | 1;
    const std::uint32_t composed =
        (factor * ((inner >> 16) | 1)) << 16 | ((factor * inner + outer) & 0xFFFF);
    std::memcpy(out + at, &composed, sizeof composed);
  }
}

bool has_blocks(Collective collective) {
  return collective == Collective::gather || collective == Collective::scatter ||
         collective == Collective::allgather || collective == Collective::alltoall ||
         scatters_result(collective);
}

/// A size that works for every type: `bytes` rounded down to whole elements, plus `elements`.
struct Size {
  std::size_t bytes = 0;
  int elements = 0;

  std::size_t in(Type type) const {
    const auto count = static_cast<std::int64_t>(bytes / size_of(type)) + elements;
    return std::max<std::int64_t>(count, 0) * size_of(type);
  }
};

class TrialGenerator {
 public:
  TrialGenerator(const Library& library, Collective collective, int ranks, std::uint64_t seed)
      : library_(library),
        collective_(collective),
        ranks_(ranks),
        random_(seed + ranks + library.messaging().eager_limit) {}

  std::vector<Trial> take() { return std::move(trials_); }

  void add_thorough(const std::optional<Choice>& choice) {
    const Messaging& messaging = library_.messaging();
    for (const int elements : {0, 1, 2, ranks_ - 1, ranks_, ranks_ + 1, 7 * ranks_ + 3}) {
      add(choice, {0, elements});
      add(choice, {0, elements});  // Once in place, once not.
    }
    std::set<std::size_t> thresholds = thresholds_of(messaging);
    if (choice) {
      for (const Arguments::Value& value : choice->arguments.values()) {
        if (value.number >= line_bytes) thresholds.insert(value.number);
      }
    }
    for (const std::size_t threshold : thresholds) add_around(choice, threshold);
    // A vector so long that even one rank's share of it exceeds the eager limit.
    if (!has_blocks(collective_)) add(choice, {messaging.eager_limit * ranks_, ranks_ + 1});

    for (const Size size : {Size{0, 1}, Size{0, ranks_ + 2}, Size{messaging.eager_limit, 1}}) {
      add_special_forms(choice, size);
      add_special_forms(choice, size);
    }
  }

  /// `number` is the parameter's new value, if it is numeric. It may be a size, so sizes around it
  /// are tried.
  void add_variant(const Choice& choice, std::size_t number) {
    add(choice, {0, 1});
    add(choice, {0, 3 * ranks_ + 1});
    if (number >= line_bytes) add_around(choice, number);
    const Size several{std::max<std::size_t>(number * 19, 256), 1};
    add(choice, several);
    add_special_forms(choice, several);
  }

 private:
  template <class Value>
  Value any_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  CallSpec draw(Size size, Type type) {
    return {.collective = collective_,
            .bytes = size.in(type),
            .type = type,
            .reduction = any_of({Operator::sum, Operator::sum, Operator::min, Operator::max}),
            .root = any_of({0, ranks_ - 1, static_cast<int>(random_() % ranks_)}),
            .in_place = in_place_ = !in_place_,
            .margin = any_of({0, 1, 3, 16}) * size_of(type)};
  }

  Type any_type() { return static_cast<Type>(random_() % type_names.size()); }

  void add(const std::optional<Choice>& choice, const CallSpec& problem) {
    const std::size_t blocks = has_blocks(collective_) ? ranks_ : 1;
    if (problem.bytes > max_vector_bytes || problem.bytes * blocks > max_buffer_bytes) return;
    if (collective_ == Collective::barrier && problem.bytes > 8) return;
    trials_.push_back({choice, problem});
  }

  void add(const std::optional<Choice>& choice, Size size) { add(choice, draw(size, any_type())); }

  void add_around(const std::optional<Choice>& choice, std::size_t threshold) {
    for (const int elements : {-1, 0, 1}) add(choice, {threshold, elements});
  }

  /// Adds non-commutative reductions and blocks of varying size, for which many algorithms fall
  /// back to another.
  void add_special_forms(const std::optional<Choice>& choice, Size size) {
    CallSpec problem = draw(size, reduces(collective_) ? Type::int32 : any_type());
    if (reduces(collective_)) {
      CallSpec ordered = problem;
      ordered.reduction = Reduction(compose_affine_maps, /*commutative=*/false);
      add(choice, ordered);
      if (random_() % 2 == 0) problem = ordered;
    }
    if (has_blocks(collective_) && collective_ != Collective::reduce_scatter_block) {
      problem.block_bytes = ragged(problem);
      add(choice, problem);
    }
  }

  /// Returns varying block sizes: empty, one element, or half or all of the problem's size.
  std::function<std::size_t(int, int)> ragged(const CallSpec& problem) {
    const std::size_t element = size_of(problem.type);
    const std::array sizes{problem.bytes, std::size_t{0}, problem.bytes / element / 2 * element,
                           element, problem.bytes};
    // An alltoall in place sends and receives blocks of the same size.
    const int slope = problem.in_place ? 1 : 2;
    return [sizes, slope, phase = 3 + static_cast<int>(random_() % sizes.size())](
               int from, int to) { return sizes[(phase + from + slope * to) % sizes.size()]; };
  }

  const Library& library_;
  Collective collective_;
  int ranks_;
  std::mt19937_64 random_;
  bool in_place_ = random_() % 2 == 0;  // Alternates from one trial to the next.
  std::vector<Trial> trials_;
};

/// The algorithm that would run. Null if the choice cannot take the call and has no fall-back.
const Algorithm* what_runs(const AbstractLibrary& library, const Shape& shape,
                           const Choice* choice) {
  try {
    return library.select(shape, choice).ran().algorithm;
  } catch (const InputError&) {
    if (choice == nullptr) throw;
    return nullptr;
  }
}

/// In each round one rank arrives late, and no rank may leave the barrier before it has entered.
void check_barriers(Comm& comm, const Choice* choice, int first_late) {
  constexpr int rounds = 3;
  Endpoint& endpoint = comm.endpoint();
  const auto late_in = [&](int round) { return (first_late + round) % comm.size(); };
  std::array<Instant, rounds> entered;
  std::array<Instant, rounds> left;
  for (int round = 0; round < rounds; ++round) {
    if (comm.rank() == late_in(round)) endpoint.transport().compute(std::chrono::microseconds(200));
    entered[round] = endpoint.transport().now();
    comm.run(Call::barrier(), choice);
    left[round] = endpoint.transport().now();
  }
  for (int round = 0; round < rounds; ++round) {
    const int late = late_in(round);
    if (comm.rank() == late) {
      for (int other = 0; other < comm.size(); ++other) {
        if (other != late) comm.send(bytes_of(entered[round]), other, round);
      }
    } else {
      comm.recv(writable_bytes_of(entered[round]), late, round);
    }
    if (left[round] < entered[round]) {
      throw WrongResult(fmt::format("the barrier ended before rank {} had entered it", late));
    }
  }
}

}  // namespace

std::vector<Trial> trials_of(const Library& library, Collective collective,
                             const Algorithm* algorithm, int ranks, std::uint64_t seed) {
  TrialGenerator generator(library, collective, ranks, seed);
  if (algorithm == nullptr) {
    generator.add_thorough(std::nullopt);
    return generator.take();
  }
  const Registry& registry = library.registry();
  generator.add_thorough(registry.parse(collective, algorithm->name));
  for (const Parameter& parameter : algorithm->parameters) {
    for (const std::string& value : other_values(registry, parameter)) {
      const Choice choice = registry.parse(
          collective, fmt::format("{}:{}={}", algorithm->name, parameter.name, value));
      generator.add_variant(choice, choice.arguments[parameter]);
    }
  }
  return generator.take();
}

std::vector<Trial> trials_of(const Library& library, const Choice& choice, int ranks,
                             std::uint64_t seed) {
  TrialGenerator generator(library, choice.algorithm->collective, ranks, seed);
  generator.add_thorough(choice);
  return generator.take();
}

std::set<std::string> other_values(const Registry& registry, const Parameter& parameter) {
  std::set<std::string> values;
  if (parameter.kind == Parameter::Kind::number || parameter.kind == Parameter::Kind::count) {
    for (const std::size_t number : {0, 3, 100}) {
      values.insert(std::to_string(std::clamp(number, parameter.min, parameter.max)));
    }
  } else if (parameter.kind == Parameter::Kind::flag) {
    values = {"off", "on"};
  } else if (parameter.kind == Parameter::Kind::word) {
    for (const std::string_view word : split(parameter.words, '|')) values.emplace(word);
  } else {
    for (const std::string& step : plain_algorithms(registry, parameter.step)) values.insert(step);
  }
  values.erase(std::string(parameter.preset));
  return values;
}

std::set<std::size_t> thresholds_of(const Messaging& messaging) {
  const Geometry& geometry = messaging.geometry;
  std::set<std::size_t> thresholds{geometry.cell_bytes, messaging.eager_limit,
                                   messaging.blocking_eager_limit};
  if (geometry.slot_bytes > 0) thresholds.insert(geometry.slot_bytes - geometry.header_bytes);
  // A large value of one of the design's own settings may be a size.
  for (const std::size_t value : messaging.queue_settings) {
    if (value >= line_bytes / 2) thresholds.insert(value);
  }
  std::erase_if(thresholds,
                [](std::size_t bytes) { return bytes == 0 || bytes > max_vector_bytes; });
  return thresholds;
}

std::string describe(const Trial& trial) {
  const CallSpec& problem = trial.problem;
  std::string text = trial.choice ? trial.choice->text() : "auto";
  if (problem.collective == Collective::barrier) return text;
  text += fmt::format(" with {} bytes of {}", problem.bytes, name_of(problem.type, type_names));
  if (rooted(problem.collective)) text += fmt::format(", root {}", problem.root);
  if (problem.in_place && problem.collective != Collective::bcast) text += ", in place";
  if (problem.block_bytes) text += ", in blocks of varying size";
  if (!problem.reduction.commutative()) text += ", by an operation that is not commutative";
  return text;
}

const Algorithm* run_trial(Comm& comm, const Trial& trial, std::uint32_t seed) {
  const Choice* choice = trial.choice ? &*trial.choice : nullptr;
  const Payload payload(trial.problem, comm.rank(), comm.size());
  const Scratch memory(comm.endpoint(), payload.bytes(), Content::real);
  const Call call = payload.call(memory);
  const Algorithm* ran = what_runs(comm.library(), comm.shape_of(call), choice);
  if (ran == nullptr) return nullptr;
  if (call.collective == Collective::barrier) {
    check_barriers(comm, choice, trial.problem.root);
    return ran;
  }
  payload.fill(comm.endpoint(), memory, seed);
  // Delay at most one rank, chosen by the seed, so that the others run ahead.
  if (seed % (comm.size() + 1) == static_cast<std::uint32_t>(comm.rank())) {
    comm.transport().compute(std::chrono::microseconds(20));
  }
  comm.run(call, choice);
  payload.check(comm.endpoint(), memory, seed);
  return ran;
}

}  // namespace shmsim
