#include "shmsim/algorithms/registry.hpp"

#include <algorithm>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

template <class Function>
class FunctionPlan final : public Plan {
 public:
  explicit FunctionPlan(Function function) : function_(std::move(function)) {}
  void run(const Call& call) override { function_(call); }

 private:
  Function function_;
};

template <class Function>
std::unique_ptr<Plan> plan_of(Function function) {
  return std::make_unique<FunctionPlan<Function>>(std::move(function));
}

std::string replaced(std::string_view text, char from, char to) {
  std::string result(text);
  std::ranges::replace(result, from, to);
  return result;
}

Arguments::Value parse_value(const Registry& registry, const Parameter& parameter,
                             std::string_view text) {
  if (parameter.kind == Parameter::Kind::algorithm) {
    const std::optional<Choice> step = registry.parse_step(parameter, text);
    return {parameter.name, 0, step ? replaced(step->text(), ':', '/') : "auto"};
  }
  const std::size_t number = parameter.parse_whole(text);
  return {parameter.name, number, parameter.format(static_cast<double>(number))};
}

bool takes_any_group(const Choice& choice) {
  const Algorithm& algorithm = *choice.algorithm;
  if (!algorithm.refuses) return true;
  const std::optional<Refusal> refusal =
      algorithm.refuses({.collective = algorithm.collective, .ranks = 3}, choice.arguments);
  return !refusal || !refusal->fallback.empty();
}

}  // namespace

const Arguments::Value& Arguments::find(const Parameter& parameter) const {
  const auto found = std::ranges::find(values_, parameter.name, &Value::name);
  if (found == values_.end()) {
    throw RunError("an algorithm reads the parameter '{}' without declaring it", parameter.name);
  }
  return *found;
}

PlanFactory::PlanFactory(void (*function)(Comm&, const Call&))
    : factory_([function](Comm& comm, const Arguments&) {
        return plan_of([function, &comm](const Call& call) { function(comm, call); });
      }) {}

PlanFactory::PlanFactory(void (*function)(Comm&, const Call&, const Arguments&))
    : factory_([function](Comm& comm, const Arguments& arguments) {
        return plan_of(
            [function, &comm, arguments](const Call& call) { function(comm, call, arguments); });
      }) {}

std::string Choice::text() const {
  std::string text(algorithm->name);
  for (const Parameter& parameter : algorithm->parameters) {
    const bool is_default = parameter.kind == Parameter::Kind::algorithm
                                ? arguments.text(parameter) == parameter.preset
                                : arguments[parameter] == parameter.parse_whole(parameter.preset);
    if (!is_default) text += fmt::format(":{}={}", parameter.name, arguments.text(parameter));
  }
  return text;
}

void Registry::add(Algorithm algorithm) {
  for (const Algorithm* other : algorithms(algorithm.collective)) {
    if (other->name == algorithm.name) {
      throw InputError("{} already has an algorithm named '{}'",
                       name_of(algorithm.collective, collective_names), algorithm.name);
    }
  }
  algorithms_.push_back(std::move(algorithm));
}

std::vector<const Algorithm*> Registry::algorithms(Collective collective) const {
  std::vector<const Algorithm*> found;
  for (const Algorithm& algorithm : algorithms_) {
    if (algorithm.collective == collective) found.push_back(&algorithm);
  }
  return found;
}

Choice Registry::parse(Collective collective, std::string_view text) const {
  const std::vector<std::string_view> pieces = split(text, ':');
  const std::vector<const Algorithm*> candidates = algorithms(collective);
  const auto names = names_of(candidates, &Algorithm::name);
  const std::string what = fmt::format("{} algorithm", name_of(collective, collective_names));
  const Algorithm& algorithm = *candidates[parse_choice(what, pieces.front(), names)];

  std::vector<std::string_view> typed = names_of(algorithm.parameters, &Parameter::preset);
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    if (typed.empty()) throw InputError("{} has no parameters", algorithm.name);
    const std::size_t equals = piece.find('=');
    if (equals == std::string_view::npos) {
      throw InputError("'{}' in '{}' is not KEY=VALUE", piece, text);
    }
    const std::size_t position =
        parse_choice(fmt::format("{} parameter", algorithm.name), piece.substr(0, equals),
                     names_of(algorithm.parameters, &Parameter::name));
    typed[position] = piece.substr(equals + 1);
  }

  std::vector<Arguments::Value> values;
  values.reserve(typed.size());
  for (const Parameter& parameter : algorithm.parameters) {
    values.push_back(blaming(fmt::format("{}:{}", algorithm.name, parameter.name),
                             [&] { return parse_value(*this, parameter, typed[values.size()]); }));
  }
  return {&algorithm, Arguments(std::move(values))};
}

std::optional<Choice> Registry::parse_step(const Parameter& parameter,
                                           std::string_view text) const {
  if (lower_case(trim(text)) == "auto") return std::nullopt;
  return parse(parameter.step, replaced(text, '/', ':'));
}

void Registry::add_queue(QueueDesign design) {
  for (const auto& other : queues_) {
    if (lower_case(other->name) == lower_case(design.name)) {
      throw InputError("there already is a queue named '{}'", other->name);
    }
  }
  queues_.push_back(std::make_shared<const QueueDesign>(std::move(design)));
}

std::vector<const QueueDesign*> Registry::queues() const {
  std::vector<const QueueDesign*> all;
  all.reserve(queues_.size());
  for (const auto& design : queues_) all.push_back(design.get());
  return all;
}

const QueueDesign& Registry::queue(std::string_view name) const {
  return *queues_[parse_choice("queue", name, names_of(queues_, &QueueDesign::name))];
}

void add_built_in_queues(Registry& registry, std::initializer_list<AddQueueFactories*> back_ends) {
  std::vector<QueueDesign> designs = built_in_queues();
  for (AddQueueFactories* add_factories : back_ends) add_factories(designs);
  for (QueueDesign& design : designs) registry.add_queue(std::move(design));
}

void Additions::append(const Additions& more) {
  algorithms.insert(algorithms.end(), more.algorithms.begin(), more.algorithms.end());
  queues.insert(queues.end(), more.queues.begin(), more.queues.end());
}

bool runs_any_of(const std::vector<const Algorithm*>& algorithms, const Choice& choice,
                 const Registry& registry) {
  const auto step_runs_one = [&](const Parameter& parameter) {
    if (parameter.kind != Parameter::Kind::algorithm) return false;
    const auto step = registry.parse_step(parameter, choice.arguments.text(parameter));
    return step && runs_any_of(algorithms, *step, registry);
  };
  return std::ranges::count(algorithms, choice.algorithm) > 0 ||
         std::ranges::any_of(choice.algorithm->parameters, step_runs_one);
}

bool has_steps(const Algorithm& algorithm) {
  return std::ranges::count(algorithm.parameters, Parameter::Kind::algorithm, &Parameter::kind) > 0;
}

std::vector<std::string> plain_algorithms(const Registry& registry, Collective collective) {
  std::vector<std::string> names;
  for (const Algorithm* algorithm : registry.algorithms(collective)) {
    if (!has_steps(*algorithm) && takes_any_group(registry.parse(collective, algorithm->name))) {
      names.emplace_back(algorithm->name);
    }
  }
  return names;
}

}  // namespace shmsim
