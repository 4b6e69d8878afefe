#include "shmsim/tools/explain/comparison.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/tools/report/table.hpp"
#include "shmsim/tools/report/wording.hpp"

namespace shmsim {
namespace {

using wording::TimeFormat;
using Align = TextColumns::Align;
using Cells = std::vector<std::string>;

double latency_of(const Explanation& explanation) {
  return explanation.result.measurement->latency_us;
}

TimeFormat time_format_for(const Explanation& a, const Explanation& b) {
  return TimeFormat(std::min(latency_of(a), latency_of(b)));
}

TimeFormat time_format_for(std::span<const Explanation> explanations) {
  return TimeFormat(latency_of(*std::ranges::min_element(explanations, {}, latency_of)));
}

/// Each term and then their sum, rounded so that they still add up.
std::vector<double> figures_of(const Explanation& explanation, const TimeFormat& times) {
  std::vector<double> us;
  for (const Term& term : explanation.terms()) us.push_back(term.us);
  us = times.round_all(us);
  us.push_back(times.round(latency_of(explanation)));
  return us;
}

std::string algorithms(const Explanation& explanation) {
  if (explanation.steps.empty()) return "none";
  Cells names;
  for (const Step& step : explanation.steps) names.push_back(step.selection.ran().text());
  if (names.size() == 1) return names.front();
  return fmt::format("{} ({})", names.front(), fmt::join(names.begin() + 1, names.end(), ", "));
}

struct ComparedFact {
  std::string_view label;
  std::string (*of)(const Explanation&);
};

constexpr std::array facts{
    ComparedFact{"Algorithm", algorithms},       ComparedFact{"Queue", wording::queue},
    ComparedFact{"Protocol", wording::protocol}, ComparedFact{"Messages", wording::messages},
    ComparedFact{"Payload", wording::payload},   ComparedFact{"Hand-overs", wording::hand_overs}};

/// Extra columns in a comparison of many cases. Each is shown only if it differs between them.
constexpr std::array brief_facts{
    ComparedFact{"ran", [](const Explanation& one) { return one.result.measurement->ran; }},
    ComparedFact{"protocol",
                 [](const Explanation& one) {
                   return std::string(name_of(one.traffic.largest_protocol, protocol_names));
                 }},
    ComparedFact{"footprint", [](const Explanation& one) {
                   return wording::amount(static_cast<double>(one.result.resolved.queue_bytes()));
                 }}};

constexpr std::array<std::string_view, std::tuple_size_v<Terms> + 1> short_names{
    "software", "lines", "copying", "reduction", "kernel", "queueing",
    "compute",  "cards", "network", "skew",      "other",  "latency"};

std::string terms_side_by_side(const Explanation& a, const Explanation& b) {
  const TimeFormat times = time_format_for(a, b);
  Cells names{"  us"};
  const std::vector<double> of_a = figures_of(a, times);
  const std::vector<double> of_b = figures_of(b, times);
  std::array<Cells, 3> columns{{{"A"}, {"B"}, {"B - A"}}};
  for (std::size_t row = 0; row < of_a.size(); ++row) {
    if (!a.shows(row) && !b.shows(row)) continue;
    names.push_back(
        fmt::format("  {}", row < blank_terms.size() ? blank_terms[row].name : "= latency"));
    columns[0].push_back(times.plain(of_a[row]));
    columns[1].push_back(times.plain(of_b[row]));
    columns[2].push_back(times.with_sign(of_b[row] - of_a[row]));
  }
  TextColumns layout;
  layout.add_column(Align::left, names);
  for (const Cells& column : columns) layout.add_column(Align::right, column);
  return layout.text();
}

std::string describe_difference_in(const TimeFormat& times, const Explanation& first,
                                   const Explanation& other) {
  const std::vector<double> before = figures_of(first, times);
  const std::vector<double> after = figures_of(other, times);
  Terms terms = blank_terms;
  double changed = 0;
  for (std::size_t term = 0; term < terms.size(); ++term) {
    terms[term].us = times.round(after[term] - before[term]);
    changed += std::abs(terms[term].us);
  }
  std::ranges::sort(terms, {},
                    [](const Term& term) { return std::pair(-std::abs(term.us), term.name); });
  Cells causes;
  for (const Term& term : terms) {
    if (term.us == 0 || std::abs(term.us) < changed / 10) break;
    causes.push_back(fmt::format("{} {}", term.name, times.with_sign(term.us)));
  }

  const double gap = times.round(after.back() - before.back());
  std::string text = "takes the same time";
  if (gap != 0 && latency_of(first) > 0) {
    text = fmt::format("takes {:.2f} times as long ({} us)", latency_of(other) / latency_of(first),
                       times.with_sign(gap));
  } else if (gap != 0) {
    text = fmt::format("takes {} us longer", times.plain(gap));
  }
  return causes.empty() ? text : fmt::format("{}: {}", text, fmt::join(causes, ", "));
}

}  // namespace

Terms difference(const Explanation& first, const Explanation& other) {
  const Terms base = first.terms();
  Terms terms = other.terms();
  for (std::size_t term = 0; term < terms.size(); ++term) terms[term].us -= base[term].us;
  return terms;
}

std::string describe_difference(const Explanation& first, const Explanation& other) {
  return describe_difference_in(time_format_for(first, other), first, other);
}

std::string compare_two(const Explanation& a, const Explanation& b) {
  std::string text = wording::labelled("Difference", "B " + describe_difference(a, b));
  for (const auto& [label, of] : facts) {
    if (of(a) == of(b)) continue;
    text += wording::labelled(label, "A: " + of(a)) + wording::labelled("", "B: " + of(b));
  }
  return text + terms_side_by_side(a, b);
}

std::string compare_with_first(std::span<const Explanation> explanations,
                               const std::vector<std::string>& labels) {
  const TimeFormat times = time_format_for(explanations);
  std::string text = fmt::format("Compared with {}:\n", labels.front());
  for (std::size_t other = 1; other < explanations.size(); ++other) {
    text += fmt::format("  {} {}\n", labels[other],
                        describe_difference_in(times, explanations.front(), explanations[other]));
  }
  return text;
}

std::string compare_many(std::span<const Explanation> explanations,
                         const std::vector<std::string>& labels) {
  TextColumns layout;
  const auto add_column = [&](Align align, std::string_view head, Cells cells) {
    cells.emplace(cells.begin(), head);
    layout.add_column(align, std::move(cells));
  };
  add_column(Align::left, "us", labels);

  const TimeFormat times = time_format_for(explanations);
  std::array<Cells, short_names.size()> columns;
  for (const Explanation& explanation : explanations) {
    const std::vector<double> figures = figures_of(explanation, times);
    for (std::size_t term = 0; term < figures.size(); ++term) {
      columns[term].push_back(figures[term] == 0 ? "" : times.plain(figures[term]));
    }
  }
  for (std::size_t term = 0; term < columns.size(); ++term) {
    if (std::ranges::all_of(columns[term], &std::string::empty)) continue;
    add_column(Align::right, short_names[term], columns[term]);
  }
  for (const auto& [label, of] : brief_facts) {
    Cells cells(explanations.size());
    std::ranges::transform(explanations, cells.begin(), of);
    if (std::ranges::count(cells, cells.front()) < std::ssize(cells)) {
      add_column(Align::left, label, cells);
    }
  }
  for (const Column& column : range_columns()) {
    Cells cells(explanations.size());
    std::ranges::transform(explanations, cells.begin(),
                           [&](const Explanation& one) { return text_in(column, one.result); });
    add_column(Align::right, column.name, cells);
  }

  std::string text = layout.text() + '\n' + compare_with_first(explanations, labels);
  for (std::size_t row = 0; row < explanations.size(); ++row) {
    if (!explanations[row].extrapolated()) continue;
    text += fmt::format("Note: with {}, the choice of algorithm is extrapolated\n", labels[row]);
  }
  return text;
}

}  // namespace shmsim
