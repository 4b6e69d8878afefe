#include "shmsim/tools/report/table.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "shmsim/base/text.hpp"
#include "shmsim/tools/report/columns.hpp"

namespace shmsim {
namespace {

/// More columns of algorithms would not fit a wide terminal, so they go into several blocks.
constexpr std::size_t most_algorithms_across = 11;

using Rows = std::vector<const Result*>;
using Columns = std::vector<const Column*>;
using Align = TextColumns::Align;

constexpr std::size_t terminal_width = 100;
constexpr std::string_view no_latency = "failed ";

// Cells.

/// As in "op bcast, ranks 16".
std::string caption(const Columns& shown, const Result& row) {
  std::vector<std::string> parts;
  for (const Column* column : shown) {
    parts.push_back(fmt::format("{} {}", column->name, text_in(*column, row)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

const std::string& algorithm_of(const Result& row) {
  return row.resolved.asked.algorithm.text;
}

// Rows and columns.

/// Groups the rows by `label`. The groups are in the order in which each label first appears.
template <class Label>
std::vector<Rows> group_by(const Rows& rows, Label label) {
  std::map<std::string, std::size_t> positions;
  std::vector<Rows> groups;
  for (const Result* row : rows) {
    const auto [position, is_new] = positions.try_emplace(label(*row), groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(row);
  }
  return groups;
}

std::vector<Rows> group_by(const Rows& rows, const Columns& labels) {
  return group_by(rows, [&](const Result& row) { return caption(labels, row); });
}

template <class Test>
Columns filtered(Columns among, Test test) {
  std::erase_if(among, [&](const Column* column) { return !test(*column); });
  return among;
}

Columns all_columns() {
  Columns all;
  for (const Column& column : columns()) all.push_back(&column);
  return all;
}

bool varies(const Column& column, const Rows& rows) {
  const std::string first = text_in(column, *rows.front());
  return std::ranges::any_of(rows,
                             [&](const Result* row) { return text_in(column, *row) != first; });
}

void add_column(TextColumns& layout, const Column& column, const Rows& rows) {
  std::vector<std::string> cells{std::string(column.name)};
  Align align = Align::right;
  for (const Result* row : rows) {
    cells.push_back(text_in(column, *row));
    if (std::holds_alternative<std::string>(column.of(*row))) align = Align::left;
  }
  const bool blank = std::all_of(cells.begin() + 1, cells.end(), std::mem_fn(&std::string::empty));
  if (!blank) layout.add_column(align, std::move(cells));
}

// The whole table.

std::string machine_lines(const Result& row) {
  const ResolvedCase& resolved = row.resolved;
  const std::string note = calibration_note(resolved);
  return fmt::format("{} on {}: {}\n{}", resolved.backend == Backend::native ? "Run" : "Simulated",
                     resolved.asked.machine.text, summary(resolved.machine->topology()),
                     note.empty() ? "" : note + '\n');
}

class Footnotes {
 public:
  Footnotes(const Rows& rows, const std::vector<Contest>& contests) {
    find_common(rows);
    for (const Contest& contest : contests) {
      for (const ResolvedCase* tied : contest.tied) {
        ties_[tied] = "the ranges cannot tell this from the fastest, " + contest.name_of_fastest;
      }
    }
  }

  /// The row's own notes, and one if it ties with another machine or library.
  std::vector<std::string> notes_on(const Result& row) const {
    std::vector<std::string> notes = notes_of(row);
    if (const auto tie = ties_.find(&row.resolved); tie != ties_.end())
      notes.push_back(tie->second);
    return notes;
  }

  /// Returns the footnote letters for a row's notes. Notes that all rows share get no letter.
  std::string marks(const std::vector<std::string>& notes) {
    std::vector<std::string> letters;
    for (const std::string& note : notes) {
      if (std::ranges::count(common_, note) > 0) continue;
      const auto [known, is_new] = positions_.try_emplace(note, texts_.size());
      if (is_new) texts_.push_back(note);
      letters.push_back(letter(known->second));
    }
    return fmt::to_string(fmt::join(letters, ","));
  }

  std::string text() const {
    std::string text;
    for (std::size_t position = 0; position < texts_.size(); ++position) {
      text += fmt::format("{}  {}\n", letter(position), texts_[position]);
    }
    for (const std::string& note : common_) text += fmt::format("Note: {}\n", note);
    return text;
  }

 private:
  void find_common(const Rows& rows) {
    common_ = notes_of(*rows.front());
    for (const Result* row : rows) {
      const std::vector<std::string> notes = notes_of(*row);
      std::erase_if(common_,
                    [&](const auto& note) { return std::ranges::count(notes, note) == 0; });
    }
  }

  /// a to z, then aa, ab and so on.
  static std::string letter(std::size_t position) {
    const std::string before = position < 26 ? "" : letter(position / 26 - 1);
    return before + static_cast<char>('a' + position % 26);
  }

  std::map<const ResolvedCase*, std::string> ties_;
  std::vector<std::string> common_;
  std::vector<std::string> texts_;
  std::map<std::string, std::size_t> positions_;
};

/// One line for each case, with all its results.
std::string list_cases(const Rows& rows, const Columns& labels, Footnotes& footnotes) {
  TextColumns layout;
  for (const Column* column : labels) add_column(layout, *column, rows);
  for (const Column& column : columns()) {
    if (column.role == Column::Role::result) add_column(layout, column, rows);
  }
  for (const Column& column : range_columns()) add_column(layout, column, rows);
  for (const Column& column : overlap_columns()) add_column(layout, column, rows);
  std::vector<std::string> marks{""};
  for (const Result* row : rows) marks.push_back(footnotes.marks(footnotes.notes_on(*row)));
  layout.add_column(Align::left, std::move(marks));
  return layout.text();
}

/// On a tie, an algorithm that ran itself beats one that fell back to it.
const Result* fastest_of(Rows alternatives) {
  std::erase_if(alternatives, [](const Result* row) { return !row->measurement; });
  if (alternatives.empty()) return nullptr;
  return std::ranges::min(alternatives, {}, [](const Result* row) {
    return std::pair(row->measurement->latency_us, substituted(*row));
  });
}

/// The latencies of one algorithm, each followed by its marks, with the numbers aligned.
std::vector<std::string> latencies_of(const std::string& algorithm, const std::vector<Rows>& lines,
                                      Footnotes& footnotes) {
  std::vector<std::pair<std::string, std::string>> cells;
  std::size_t marks_width = 0;
  for (const Rows& alternatives : lines) {
    auto& [number, marks] = cells.emplace_back("-", "");
    for (const Result* row : alternatives) {
      if (algorithm_of(*row) != algorithm) continue;
      std::vector<std::string> notes = footnotes.notes_on(*row);
      if (substituted(*row)) notes.insert(notes.begin(), "ran " + row->measurement->ran);
      number = row->measurement ? short_number(row->measurement->latency_us) : no_latency;
      marks = (row == fastest_of(alternatives) ? "*" : "") + footnotes.marks(notes);
    }
    marks_width = std::max(marks_width, marks.size());
  }
  std::vector<std::string> texts;
  texts.reserve(cells.size());
  for (const auto& [number, marks] : cells) {
    texts.push_back(fmt::format("{}{:<{}}", number, marks, marks_width));
  }
  return texts;
}

/// Formats column names that are too long to fit side by side. Each gets its own line, and starts
/// above its column.
std::string stacked_headings(std::span<const std::string> names, const TextColumns& layout,
                             std::size_t first_column) {
  std::string text;
  std::string bars;
  for (std::size_t step = 0; step < names.size(); ++step) {
    bars.resize(layout.start_of(first_column + step), ' ');
    text += bars + names[step] + '\n';
    bars += '|';
  }
  return text;
}

/// Formats a line for each value of the `labels` columns, usually the size, and a column for each
/// algorithm.
std::string compare_algorithms(const Rows& rows, const Columns& labels, Footnotes& footnotes) {
  const std::vector<Rows> lines = group_by(rows, labels);
  std::vector<std::string> names;
  std::size_t names_width = 0;
  for (const Rows& series : group_by(rows, algorithm_of)) {
    names.push_back(algorithm_of(*series.front()));
    names_width += names.back().size() + 2;
  }
  const bool names_fit = names_width <= terminal_width * 2 / 3;

  Rows first_rows;
  Rows fastest_rows;
  std::vector<std::string> winners{"fastest"};
  for (const Rows& alternatives : lines) {
    first_rows.push_back(alternatives.front());
    const Result* best = fastest_of(alternatives);
    fastest_rows.push_back(best != nullptr ? best : alternatives.front());
    winners.emplace_back();
    if (best != nullptr)
      winners.back() = substituted(*best) ? best->measurement->ran : algorithm_of(*best);
  }

  const auto block = [&](std::span<const std::string> shown, bool is_last) {
    TextColumns layout;
    for (const Column* column : labels) add_column(layout, *column, first_rows);
    const std::size_t first_column = layout.columns();
    for (const std::string& name : shown) {
      std::vector<std::string> cells = latencies_of(name, lines, footnotes);
      const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
      cells.insert(cells.begin(), names_fit ? name : fmt::format("{:<{}}", '|', width));
      layout.add_column(Align::right, std::move(cells));
    }
    if (is_last) {
      layout.add_column(Align::left, winners);
      for (const Column& column : range_columns()) add_column(layout, column, fastest_rows);
    }
    return (names_fit ? "" : stacked_headings(shown, layout, first_column)) + layout.text();
  };
  const std::size_t in_block =
      divide_up(names.size(), divide_up(names.size(), most_algorithms_across));
  std::string text;
  std::span<const std::string> rest = names;
  for (; rest.size() > in_block; rest = rest.subspan(in_block)) {
    text += block(rest.first(in_block), /*is_last=*/false) + '\n';
  }
  return text + block(rest, /*is_last=*/true);
}

/// Formats a section for each combination of the values that vary besides the algorithm and the
/// size.
std::string sections(const Rows& rows, const Columns& varying, Footnotes& footnotes) {
  const bool by_size = std::ranges::count(varying, "bytes", &Column::name) > 0;
  const auto labels_lines = [&](const Column& column) {
    return by_size ? column.name == "bytes" : column.name != "op" && column.name != "algorithm";
  };
  const Columns labels = filtered(varying, labels_lines);
  const Columns titles = filtered(varying, [&](const Column& column) {
    return !labels_lines(column) && column.name != "algorithm";
  });

  std::string text;
  for (const Rows& section : group_by(rows, titles)) {
    const std::string title = caption(titles, *section.front());
    text += title.empty() ? "\n" : fmt::format("\n{}\n", title);
    const bool compared = group_by(section, algorithm_of).size() > 1;
    text += compared ? compare_algorithms(section, labels, footnotes)
                     : list_cases(section, labels, footnotes);
  }
  return text;
}

/// The rows of a table, the columns that vary among them, and a heading with the values that they
/// share.
struct Overview {
  explicit Overview(const std::vector<Result>& results, std::string_view omitted = {}) {
    for (const Result& result : results) rows.push_back(&result);
    const Columns identity = filtered(all_columns(), [&](const Column& column) {
      return column.identifies() && column.name != omitted;
    });
    varying = filtered(identity, [&](const Column& column) { return varies(column, rows); });
    const Columns constant = filtered(identity, [&](const Column& column) {
      return std::ranges::count(varying, &column) == 0 && column.name != "machine" &&
             !is_empty_or_default(column, results.front());
    });
    for (const Rows& machine : group_by(rows, machine_lines))
      heading += machine_lines(*machine.front());
    heading += caption(constant, results.front()) + '\n';
  }

  Rows rows;
  Columns varying;
  std::string heading;
};

}  // namespace

std::string short_number(double value) {
  int decimals = 0;
  for (double limit = 99.95; decimals < 3 && value < limit; limit /= 10) ++decimals;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string text_in(const Column& column, const Result& row) {
  const Benchmark& benchmark = row.resolved.asked.benchmark;
  if (column.name == "bytes") return format_size(benchmark.bytes);
  if (column.name == "iterations" && !benchmark.iterations) return {};
  if (column.name == "latency_us" && !row.measurement) return std::string(no_latency);
  const GridValue cell = column.of(row);
  const auto* number = std::get_if<double>(&cell);
  return number != nullptr ? short_number(*number) : text_of(cell);
}

bool is_empty_or_default(const Column& column, const Result& row) {
  const std::string text = text_in(column, row);
  return text.empty() || (column.role == Column::Role::detail && column.name != "settings" &&
                          text == find_key(column.name).preset);
}

bool substituted(const Result& row) {
  const Benchmark& benchmark = row.resolved.asked.benchmark;
  if (!row.measurement || row.measurement->ran.empty()) return false;
  if (benchmark.path) return name_of(*benchmark.path, rma::path_names) != row.measurement->ran;
  const std::optional<Choice>& asked = benchmark.algorithm;
  return !asked || asked->algorithm->name != row.measurement->ran;
}

std::vector<std::size_t> fastest_cases(const std::vector<Result>& results) {
  const Overview overview(results);
  const Columns labels =
      filtered(overview.varying, [](const Column& column) { return column.name != "algorithm"; });
  std::vector<std::size_t> indices;
  for (const Rows& alternatives : group_by(overview.rows, labels)) {
    if (const Result* best = fastest_of(alternatives)) indices.push_back(best - results.data());
  }
  return indices;
}

Captions captions_of(const std::vector<Result>& results, std::string_view omitted) {
  const auto [rows, varying, heading] = Overview(results, omitted);
  Captions captions{.heading = heading, .footer = range_lines(ranged_times(results))};
  for (const Result* row : rows) {
    captions.labels.push_back(varying.size() == 1 && varying[0]->name == "settings"
                                  ? text_in(*varying[0], *row)
                                  : caption(varying, *row));
  }
  return captions;
}

std::string format_table(const std::vector<Result>& results) {
  auto [rows, varying, text] = Overview(results);
  const std::vector<RangedTime> times = ranged_times(results);
  // Of two algorithms with equal times, the one with the star must get the footnote.
  std::set<const ResolvedCase*> starred;
  for (const std::size_t index : fastest_cases(results)) starred.insert(&results[index].resolved);
  std::vector<RangedTime> contestants = times;
  std::erase_if(contestants,
                [&](const RangedTime& one) { return !starred.contains(one.resolved); });
  Footnotes footnotes(rows, contests_of(contestants));
  if (std::ranges::count(varying, "algorithm", &Column::name) > 0) {
    text += "Latency in microseconds; * marks the fastest.\n" + sections(rows, varying, footnotes);
  } else {
    text += '\n' + list_cases(rows, varying, footnotes);
  }
  const std::string notes = footnotes.text() + range_lines(times);
  return notes.empty() ? text : text + '\n' + notes;
}

}  // namespace shmsim
