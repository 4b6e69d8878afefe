#include "shmsim/algorithms/profiles/rules.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <span>
#include <utility>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"

namespace shmsim {
namespace {

constexpr std::size_t unbounded = std::numeric_limits<std::size_t>::max();

/// A property of a call that a rule can test: a number, one of several names, or a boolean.
struct CallProperty {
  std::string_view name;
  std::size_t (*of)(const Shape&);
  std::string_view phrase;  ///< The text after a number, before a name, or for a true boolean.
  std::string_view denial;  ///< The text for a false boolean. Empty for other properties.
  std::span<const std::string_view> names;
};

template <auto member>
std::size_t read(const Shape& shape) {
  return static_cast<std::size_t>(shape.*member);
}

std::size_t total_bytes(const Shape& shape) {
  return shape.ranks * shape.bytes;
}

std::size_t block_bytes(const Shape& shape) {
  return scatters_result(shape.collective) ? shape.bytes / shape.ranks : shape.bytes;
}

std::size_t power_of_two(const Shape& shape) {
  return std::has_single_bit(static_cast<unsigned>(shape.ranks)) ? 1 : 0;
}

std::size_t shares_nodes(const Shape& shape) {
  return shape.ranks > shape.nodes ? 1 : 0;
}

// clang-format off
constexpr std::array<CallProperty, 17> call_properties{{
  {"ranks", read<&Shape::ranks>, "ranks"},
  {"nodes", read<&Shape::nodes>, "nodes"},
  {"shares_nodes", shares_nodes, "several ranks on a node", "one rank on each node"},
  {"bytes", read<&Shape::bytes>, "bytes"},
  {"total_bytes", total_bytes, "bytes over all ranks"},
  {"block_bytes", block_bytes, "bytes for each rank"},
  {"collective", read<&Shape::collective>, "the collective", {}, collective_names},
  {"span", read<&Shape::span>, "ranks that span", {}, level_names},
  {"power_of_two", power_of_two, "a rank count that is a power of two", "a rank count that is no power of two"},
  {"commutative", read<&Shape::commutative>, "a commutative operation", "a non-commutative operation"},
  {"built_in", read<&Shape::built_in_reduction>, "a built-in operation", "a user-defined operation"},
  {"blocks_vary", read<&Shape::blocks_vary>, "blocks of varying size", "blocks of one size"},
  {"in_place", read<&Shape::swap_in_place>, "an exchange in place", "separate buffers"},
  {"cma", read<&Shape::cma>, "CMA on", "CMA off"},
  {"xpmem", read<&Shape::xpmem>, "XPMEM on", "XPMEM off"},
  {"root_is_first", read<&Shape::root_is_first>, "rank 0 as the root", "a root other than rank 0"},
  {"established", read<&Shape::established>, "a communicator past its first calls", "a communicator's first calls"},
}};
// clang-format on

std::size_t find_property(std::string_view name) {
  const auto* found = std::ranges::find(call_properties, name, &CallProperty::name);
  if (found != call_properties.end()) return found - call_properties.begin();
  refuse_unknown("condition", name, names_of(call_properties, &CallProperty::name));
}

/// Splits the text at the first `mark`. If there is none, the second part is empty.
std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return {trim(text), {}};
  return {trim(text.substr(0, at)), trim(text.substr(at + mark.size()))};
}

std::size_t parse_bound(const CallProperty& property, std::string_view text,
                        const VariableValues& variables) {
  if (!property.names.empty()) return parse_enum<std::size_t>(property.name, text, property.names);
  const auto [first, rest] = cut(text, "*");
  const auto variable = variables.find(first);
  const std::size_t factor = parse_size(variable != variables.end() ? variable->second : first);
  return first == text ? factor : factor * parse_bound(property, rest, variables);
}

/// Whether a variable's value is `wanted`, which is a word or a range of numbers.
bool has_value(std::string_view value, std::string_view wanted) {
  const auto [low, high] = cut(wanted, "..");
  if (low == wanted) return value == wanted;
  const std::size_t number = parse_size(value);
  return (low.empty() || number >= parse_size(low)) && (high.empty() || number <= parse_size(high));
}

std::string range_phrase(const CallProperty& property, std::size_t low, std::size_t high) {
  if (!property.denial.empty()) return std::string(low == 1 ? property.phrase : property.denial);
  const auto text = [&](std::size_t value) {
    return property.names.empty() ? std::to_string(value) : std::string(property.names[value]);
  };
  if (property.name == "nodes" && high == 1) return "one node";
  const std::string range = [&] {
    if (low == high) return text(low);
    if (high == unbounded) return text(low) + " or more";
    return (low == 0 ? "up" : text(low)) + " to " + text(high);
  }();
  return property.names.empty() ? fmt::format("{} {}", range, property.phrase)
                                : fmt::format("{} {}", property.phrase, range);
}

Rule parse_rule(std::string_view text, std::string_view common, const VariableValues& variables) {
  auto [condition, bands] = cut(text, "->");
  if (bands.empty()) std::swap(condition, bands);
  Rule rule{Condition(fmt::format("{} {}", common, condition), variables)};
  for (const std::string_view band : split(bands, ',')) {
    if (rule.bands.empty()) {
      rule.bands.push_back({0, std::string(band)});
      continue;
    }
    const auto [size, algorithm] = cut(band, " ");
    const std::size_t from_bytes = parse_size(size);
    if (algorithm.empty() || from_bytes <= rule.bands.back().from_bytes) {
      throw InputError("'{}' is not a larger size followed by an algorithm", band);
    }
    rule.bands.push_back({from_bytes, std::string(algorithm)});
  }
  return rule;
}

}  // namespace

Condition::Condition(std::string_view text, const VariableValues& variables) {
  for (const std::string_view test : words_of(text)) add(test, variables);
}

void Condition::add(std::string_view test, const VariableValues& variables) {
  const bool denied = test.starts_with('!');
  auto [name, range] = cut(test.substr(denied ? 1 : 0), "=");
  const bool yes_or_no = range.empty();
  if (const auto variable = variables.find(name); variable != variables.end()) {
    const bool agrees = has_value(variable->second, yes_or_no ? "1" : range) != denied;
    variables_agree_ = variables_agree_ && agrees;
    variable_tests_.push_back(fmt::format("{}={}", name, variable->second));
    return;
  }
  if (denied && !yes_or_no) throw InputError("'{}' denies a range; give the other values", test);
  if (yes_or_no) range = denied ? "0" : "1";
  const std::size_t position = find_property(name);
  const CallProperty& property = call_properties[position];
  if (yes_or_no == property.denial.empty()) {
    throw InputError("{} {}", name, yes_or_no ? "needs a value or a range" : "takes no value");
  }
  auto [low, high] = cut(range, "..");
  if (low == range) high = low;
  tests_.push_back({position, low.empty() ? 0 : parse_bound(property, low, variables),
                    high.empty() ? unbounded : parse_bound(property, high, variables)});
  const bool is_fixed =
      !variables.contains(low) && !variables.contains(high) && range.find('*') == std::string::npos;
  if (is_fixed && tests_.back().low > tests_.back().high) {
    throw InputError("the range '{}' runs backwards", range);
  }
}

bool Condition::holds(const Shape& shape) const {
  return variables_agree_ && std::ranges::all_of(tests_, [&](const Test& test) {
           const std::size_t value = call_properties[test.property].of(shape);
           return test.low <= value && value <= test.high;
         });
}

std::vector<std::string> Condition::phrases() const {
  std::vector<std::string> phrases = variable_tests_;
  for (const Test& test : tests_) {
    phrases.push_back(range_phrase(call_properties[test.property], test.low, test.high));
  }
  return phrases;
}

std::size_t Rule::band_of(std::size_t bytes) const {
  return std::ranges::upper_bound(bands, bytes, {}, &Band::from_bytes) - bands.begin() - 1;
}

std::string Rule::phrase(std::size_t band) const {
  std::vector<std::string> phrases = condition.phrases();
  if (bands.size() > 1) {
    const std::size_t high = band + 1 < bands.size() ? bands[band + 1].from_bytes - 1 : unbounded;
    phrases.push_back(
        range_phrase(call_properties[find_property("bytes")], bands[band].from_bytes, high));
  }
  std::string text;
  for (const std::string& phrase : phrases) {
    if (!text.empty()) text += &phrase == &phrases.back() ? " and " : ", ";
    text += phrase;
  }
  return text;
}

std::vector<Rule> parse_rules(std::string_view text, const VariableValues& variables) {
  std::vector<Rule> rules;
  std::string rule;
  std::string common;
  for (TextLines lines(text, {}); lines.next();) {
    std::string line = normalise_spaces(cut(lines.line(), "#").first);
    std::ranges::replace(line, '\t', ' ');
    rule += line;
    if (rule.empty() || rule.ends_with(',') || rule.ends_with("->")) continue;
    blaming(fmt::format("{:.200}", rule), [&] {
      if (rule.starts_with("when ")) {
        common = cut(rule, " ").second;
      } else {
        rules.push_back(parse_rule(rule, common, variables));
      }
    });
    rule.clear();
  }
  if (!rule.empty()) throw InputError("the rule '{:.200}' has no end", rule);
  return rules;
}

}  // namespace shmsim
