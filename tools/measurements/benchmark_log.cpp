// Finds the tables of benchmarks in a job's output, and skips the rest.
#include <algorithm>
#include <array>
#include <cctype>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/cases/keys.hpp"
#include "shmsim/tools/measurements/log_parser.hpp"

namespace shmsim {
namespace {

/// Longer lines are skipped, since no benchmark's table has any.
constexpr std::size_t max_line_bytes = 4096;

/// Parses a label, `KEY=VALUE ...`. A job script prints one to state what the tables below it leave
/// out.
ImportedRow::Values read_label(std::string_view text) {
  ImportedRow::Values values;
  for (const std::string_view word : words_of(text)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) throw InputError("'{}' is not KEY=VALUE", word);
    const Key& key = find_key(word.substr(0, equals));
    const std::string value(word.substr(equals + 1));
    if (key.assign == nullptr) throw InputError("{} says nothing of a case", key.name);
    if (key.name == "set") {
      values["settings"] += value + ';';
    } else {
      values[std::string(key.name)] = value;
    }
  }
  return values;
}

/// Strips the tag that a launcher puts before each line, as `srun --label` does. A tag may contain
/// the time, so any digit matches any other.
std::string_view without_tag(std::string_view line, std::string_view tag) {
  const auto alike = [](unsigned char a, unsigned char b) {
    return a == b || (std::isdigit(a) != 0 && std::isdigit(b) != 0);
  };
  const bool is_tagged = std::ranges::equal(line.substr(0, tag.size()), tag, alike);
  return is_tagged ? trim(line.substr(tag.size())) : line;
}

class LogReader {
 public:
  void read(const TextLines& place, ImportedResults& imported) {
    const std::string typed = normalise_spaces(place.line());
    const std::string lowered = lower_case(typed);
    const std::string_view line = lowered;
    const std::size_t hash = std::min(line.find('#'), line.size());
    const std::string_view before = line.substr(0, hash);
    const std::string_view comment = line.substr(hash);
    // A shell that traces its commands also prints each `echo` command, which must not count as
    // output.
    if (before.find("echo ") != std::string_view::npos) return;

    constexpr std::string_view label_start = "shmsim:";
    if (!comment.empty() && trim(comment.substr(1)).starts_with(label_start)) {
      label_ = read_label(typed.substr(line.find(label_start, hash) + label_start.size()));
      return;
    }
    for (const auto& parser : parsers_) {
      if (comment.empty()) parser->read_before_title(line);
      if (comment.empty() || !parser->is_title(comment)) continue;
      tag_ = trim(before);
      found_title_ = true;
      return begin_table(*parser, comment, place);
    }
    // A heading also starts a table, since the top of a log may have been cut off. The rows of such
    // a table are then counted as left out.
    const std::string_view untagged = without_tag(line, tag_);
    for (const auto& parser : parsers_) {
      if (parser.get() != current_ && parser->is_heading(untagged)) {
        begin_table(*parser, {}, place);
      }
    }
    if (current_ != nullptr) current_->read(untagged, place, imported);
  }

  bool found_table() const { return current_ != nullptr; }
  bool found_title() const { return found_title_; }

 private:
  void begin_table(LogParser& parser, std::string_view title, const TextLines& place) {
    current_ = &parser;
    parser.begin_table(title, {.table = place.origin(), .values = label_, .from_log = true});
  }

  std::array<std::unique_ptr<LogParser>, 2> parsers_{osu_parser(), imb_parser()};
  LogParser* current_ = nullptr;
  bool found_title_ = false;
  ImportedRow::Values label_;
  std::string tag_;
};

}  // namespace

bool read_benchmark_log(std::string_view text, std::string_view source, ImportedResults& imported) {
  LogReader reader;
  TextLines lines(text, source);
  try {
    while (lines.next()) {
      const std::string_view line = lines.line();
      const bool may_matter =
          reader.found_table() || line.find_first_of("#=:") != std::string_view::npos;
      if (may_matter && line.size() <= max_line_bytes) reader.read(lines, imported);
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", lines.origin(), error.what());
  }
  return reader.found_title();
}

}  // namespace shmsim
