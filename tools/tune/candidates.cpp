#include "shmsim/tools/tune/candidates.hpp"

#include <algorithm>

#include "shmsim/algorithms/registry.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// Cutting a message into more pieces than this only slows the call and its simulation.
constexpr std::size_t most_pieces = 128;

bool is_step(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::algorithm;
}

/// By convention, these parameters give the size in bytes of the pieces that a message is cut into.
bool cuts(std::string_view parameter) {
  return parameter == "segsize" || parameter == "chunk";
}

bool spans_several_caches(const ResolvedCase& config) {
  return std::ranges::any_of(*config.placement, [&](const Location& location) {
    return location.node > 0 || distance(location, config.placement->front()) > Level::l3;
  });
}

std::string as_step(std::string choice) {
  std::ranges::replace(choice, ':', '/');
  return choice;
}

}  // namespace

Candidates::Candidates(const Series& series, const RuleFormat& rule_format,
                       std::vector<Choice> named, Assumptions assumed)
    : series_(series),
      rule_format_(rule_format),
      named_(std::move(named)),
      assumed_(std::move(assumed)) {}

Assumptions Candidates::unmet(const Choice& choice) const {
  Assumptions needs = rule_format_.rule_needs(choice);
  std::erase_if(needs, [&](Assumption assumption) { return assumed_.contains(assumption); });
  return needs;
}

Assumptions Candidates::useful_assumptions() const {
  Assumptions useful;
  for (const std::string& start : starts()) {
    const Choice choice = parse(start);
    Assumptions needs = unmet(choice);
    if (needs.size() == 1 && rule_format_.can_name(choice, series_.ranks())) useful.merge(needs);
  }
  return useful;
}

Choice Candidates::parse(const std::string& choice) const {
  return registry().parse(series_.collective(), choice);
}

Choice Candidates::changed(const Choice& choice, std::string_view parameter,
                           std::string_view value) const {
  return parse(fmt::format("{}:{}={}", choice.text(), parameter, value));
}

bool Candidates::admits(const std::string& choice, std::size_t bytes) const {
  const ResolvedCase resolved = series_.case_of(0, choice, bytes);
  const std::optional<Choice>& asked = resolved.asked.benchmark.algorithm;
  if (!asked) return true;
  if (!rule_format_.can_name(*asked, series_.ranks()) || !unmet(*asked).empty()) return false;
  for (const auto& [name, number, text] : asked->arguments.values()) {
    if (name == "segsize" && number > 0 && number >= bytes) return false;
  }
  try {
    return std::ranges::all_of(series_.configs, [&](ResolvedCase config) {
      config.asked.benchmark.algorithm = asked;
      config.asked.benchmark.bytes = bytes;
      return selection_of(config).steps.size() == 1;
    });
  } catch (const InputError&) {
    return false;
  }
}

bool Candidates::suits_levels(const std::string& choice) const {
  return !has_steps(*parse(choice).algorithm) ||
         (series_.ranks() > 2 && std::ranges::any_of(series_.configs, spans_several_caches));
}

std::size_t Candidates::count(std::size_t bytes) const {
  // The parameters of shmsim's own algorithms multiply to far more than anyone would try.
  constexpr std::size_t most = 1000;
  std::set<std::string> seen;
  for (std::vector<std::string> open = starts(); !open.empty() && seen.size() < most;) {
    const std::string choice = std::move(open.back());
    open.pop_back();
    if (seen.contains(choice) || !admits(choice, bytes)) continue;
    seen.insert(choice);
    std::ranges::move(neighbours(choice, bytes), std::back_inserter(open));
  }
  return seen.size();
}

std::vector<std::string> Candidates::starts() const {
  std::vector<Choice> choices = named_;
  if (named_.empty()) {
    for (const Algorithm* algorithm : registry().algorithms(series_.collective())) {
      if (const std::string name(algorithm->name); suits_levels(name))
        choices.push_back(parse(name));
    }
  }
  std::vector<std::string> texts;
  for (const Choice& choice : choices) {
    texts.push_back(with_plain_steps(choice).text());
    // Segmenting makes an algorithm such as a chain behave very differently, and small steps from
    // the unsegmented form would not find that. So the segmented form is a start of its own.
    const auto& parameters = choice.algorithm->parameters;
    const auto segment = std::ranges::find(parameters, "segsize", &Parameter::name);
    if (segment != parameters.end() && choice.arguments[*segment] == 0) {
      const std::size_t bytes = std::clamp(32 * kib, segment->min, segment->max);
      texts.push_back(changed(choice, segment->name, std::to_string(bytes)).text());
    }
  }
  return texts;
}

// Names a plain algorithm for each step of a composition that is left at `auto`. Otherwise the
// tuned table could select the composition itself for that step.
Choice Candidates::with_plain_steps(Choice choice) const {
  for (const Parameter& parameter : choice.algorithm->parameters) {
    if (!is_step(parameter) || choice.arguments.text(parameter) != default_choice) continue;
    const Shape small{.collective = parameter.step, .ranks = 3, .bytes = kib, .span = Level::l3};
    const Choice usual = series_.library().select(small).ran();
    const std::vector<std::string> fit = steps_for(parameter);
    const bool usual_fits = std::ranges::count(fit, usual.algorithm->name) > 0;
    choice = changed(choice, parameter.name, usual_fits ? as_step(usual.text()) : fit.front());
  }
  return choice;
}

std::vector<std::string> Candidates::steps_for(const Parameter& step) const {
  std::vector<std::string> names = plain_algorithms(registry(), step.step);
  if (step.name == "across" && std::ranges::any_of(series_.configs, [](const ResolvedCase& config) {
        return config.network != nullptr;
      })) {
    std::erase_if(names, [&](const std::string& name) {
      return registry().parse(step.step, name).algorithm->implementation.needs_shared_memory;
    });
  }
  return names;
}

std::vector<std::string> Candidates::neighbouring_values(const Parameter& parameter,
                                                         std::size_t now, std::size_t bytes) const {
  if (is_step(parameter)) return steps_for(parameter);
  std::vector<std::string> values;
  if (parameter.kind == Parameter::Kind::word) {
    // A variant selects another library's implementation, so it is not tuned.
    if (parameter.name == "variant") return values;
    for (const std::string_view word : split(parameter.words, '|')) values.emplace_back(word);
    return values;
  }

  const auto ranks = static_cast<std::size_t>(series_.ranks());
  // A value of 0 means no limit. Its neighbour is a mild limit: half the message or the ranks.
  const std::size_t mild = cuts(parameter.name) ? std::bit_floor(bytes / 2) : ranks / 2;
  for (const std::size_t value : {now > 0 ? now / 2 : mild, now * 2}) {
    if (value == now || value < parameter.min || value > parameter.max) continue;
    if (cuts(parameter.name)) {
      const std::size_t all_blocks = bytes * (parameter.name == "chunk" ? ranks : 1);
      if (value < std::max(kib, bytes / most_pieces) || std::min(value, now) >= all_blocks) {
        continue;
      }
    }
    values.push_back(std::to_string(value));
  }
  return values;
}

std::vector<std::string> Candidates::neighbours(const std::string& choice,
                                                std::size_t bytes) const {
  if (choice == default_choice) return {};
  const Choice centre = parse(choice);
  std::vector<std::string> texts;
  for (const Parameter& parameter : centre.algorithm->parameters) {
    for (const std::string& value :
         neighbouring_values(parameter, centre.arguments[parameter], bytes)) {
      texts.push_back(changed(centre, parameter.name, value).text());
    }
  }
  return texts;
}

}  // namespace shmsim
