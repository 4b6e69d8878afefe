#include "shmsim/scenarios/cases/ranges.hpp"

#include <algorithm>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/cases/keys.hpp"

namespace shmsim {
namespace {

using Texts = std::vector<std::string>;

/// An algorithm does not say which of its numbers are sizes. One that cannot exceed this, such as a
/// radix, is a count.
constexpr std::size_t largest_count = 4096;

Texts expand_choice(const Registry& registry, Collective collective, std::string_view text,
                    char separator);

Texts values_of_argument(const Registry& registry, Parameter parameter, std::string_view text) {
  if (parameter.kind == Parameter::Kind::algorithm) {
    return expand_choice(registry, parameter.step, text, '/');
  }
  if (parameter.kind == Parameter::Kind::number && parameter.max <= largest_count) {
    parameter.kind = Parameter::Kind::count;
  }
  return values_in_range(parameter, text);
}

/// Expands one `KEY=VALUE` of an algorithm.
Texts expand_argument(const Registry& registry, const Algorithm& algorithm, std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || algorithm.parameters.empty()) return {std::string(text)};
  const Parameter& parameter = parse_item(fmt::format("{} parameter", algorithm.name),
                                          text.substr(0, equals), algorithm.parameters);
  Texts arguments = blaming(fmt::format("{}:{}", algorithm.name, parameter.name), [&] {
    return values_of_argument(registry, parameter, text.substr(equals + 1));
  });
  for (std::string& value : arguments) value.insert(0, text.substr(0, equals + 1));
  return arguments;
}

Texts expand_choice(const Registry& registry, Collective collective, std::string_view text,
                    char separator) {
  if (!has_range(text)) return {std::string(text)};
  const std::vector<std::string_view> pieces = split(text, separator);
  const Algorithm& algorithm = *registry.parse(collective, pieces.front()).algorithm;
  Texts choices{std::string(pieces.front())};
  for (const std::string_view piece : std::span(pieces).subspan(1)) {
    const Texts arguments = expand_argument(registry, algorithm, piece);
    if (choices.size() * arguments.size() > max_cases) {
      throw InputError("more than {} values", max_cases);
    }
    Texts longer;
    for (const std::string& choice : choices) {
      for (const std::string& argument : arguments) {
        longer.push_back(fmt::format("{}{}{}", choice, separator, argument));
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

}  // namespace

std::vector<std::size_t> parse_range(const Parameter& parameter, std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) {
    if (text.find_first_of("-:", 1) == std::string_view::npos) return {parameter.parse_whole(text)};
    throw InputError("'{:.80}' is neither a number nor a range, which is FIRST..LAST", text);
  }
  const std::size_t first = parameter.parse_whole(text.substr(0, dots));
  const std::size_t last = parameter.parse_whole(text.substr(dots + 2));
  if (last < first) throw InputError("the range '{}' runs backwards", text);
  const bool counts_up = parameter.kind == Parameter::Kind::count;
  std::vector<std::size_t> numbers;
  for (std::size_t number = first; number <= last;
       number += counts_up || number == 0 ? 1 : number) {
    if (numbers.size() == max_cases) throw InputError("more than {} values", max_cases);
    numbers.push_back(number);
  }
  return numbers;
}

std::vector<std::string> values_in_range(const Parameter& parameter, std::string_view text) {
  const bool is_whole =
      parameter.kind == Parameter::Kind::number || parameter.kind == Parameter::Kind::count;
  if (!is_whole || !has_range(text)) return {std::string(text)};
  Texts values;
  for (const std::size_t number : parse_range(parameter, text)) {
    values.push_back(parameter.format(static_cast<double>(number)));
  }
  return values;
}

std::vector<std::string> choices_in_range(const Registry& registry, Collective collective,
                                          std::string_view text) {
  return expand_choice(registry, collective, text, ':');
}

}  // namespace shmsim
