// Reads the tables that OSU's and Intel's benchmarks print, and skips the rest of a job's output.
#include <algorithm>
#include <optional>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/keys.hpp"
#include "shmsim/scenarios/validation/records.hpp"
#include "shmsim/scenarios/validation/sheet.hpp"

namespace shmsim {
namespace {

using Words = std::vector<std::string>;
using Dictionary = std::map<std::string_view, std::string_view>;

constexpr std::string_view osu_title = "# osu mpi";
constexpr std::string_view imb_title = "# benchmarking ";
constexpr std::string_view our_label = "# shmsim:";

/// Nothing for a benchmark that we lack.
std::optional<Op> op_titled(std::string_view title) {
  static const Dictionary synonyms{{"latency", "pingpong"},
                                   {"multiple bandwidth / message rate", "bandwidth"},
                                   {"broadcast", "bcast"},
                                   {"all-to-all personalized exchange", "alltoall"}};
  constexpr std::string_view suffix = " latency";
  if (title.ends_with(suffix)) title.remove_suffix(suffix.size());
  if (synonyms.contains(title)) title = synonyms.at(title);
  const auto* const found = std::ranges::find(op_names, title);
  return found == op_names.end() ? std::nullopt
                                 : std::optional(static_cast<Op>(found - op_names.begin()));
}

Words words_of(std::string_view line) {
  Words words;
  boost::split(words, trim(line), boost::is_any_of(" \t"), boost::token_compress_on);
  return words;
}

bool is_count(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Both programs print every time and rate with decimals.
bool is_decimal(std::string_view word) {
  const std::vector<std::string_view> parts = split(word, '.');
  return parts.size() == 2 && std::ranges::all_of(parts, is_count);
}

bool is_entry(std::string_view word) {
  return is_count(word) || is_decimal(word) || word == "pass" || word == "fail";
}

/// One table, from its title on. It takes lines in lower case.
class Table {
 public:
  Table(std::string_view title, bool of_imb, std::string origin, Record::Values values)
      : op_(op_titled(title)), of_imb_(of_imb) {
    sample_ = {.table = std::move(origin), .values = std::move(values), .from_log = true};
    if (op_) {
      sample_.values["op"] = name_of(*op_, op_names);
    } else {
      obstacle_ = fmt::format("of the benchmark '{}', which is not simulated", title);
    }
  }

  void read(std::string_view line, const std::string& origin, Records& records) {
    const Words words = words_of(line);
    if (line.starts_with('#')) read_heading(line, words);
    if (line.starts_with('#') || !time_column_ || !is_next_row(words)) return;

    const bool timed = words.size() > *time_column_ && is_decimal(words[*time_column_]) &&
                       std::ranges::all_of(words, is_entry);
    if (!timed) {
      if (of_imb_ && (boost::contains(line, "time-out") || boost::contains(line, "out-of-mem"))) {
        ++records.left_out["without a time"];
      }
      return;
    }
    last_bytes_ = sized_ ? parse_size(words.front()) : 0;
    if (!obstacle_.empty()) {
      ++records.left_out[obstacle_];
    } else if (std::ranges::count(words, "fail") > 0) {
      ++records.left_out["that failed their validation"];
    } else {
      records.rows.push_back(record_of(parse_number(words[*time_column_]), origin));
    }
  }

 private:
  void read_heading(std::string_view line, const Words& words) {
    if (of_imb_) {
      read_imb_heading(line, words);
    } else if (line.starts_with("# datatype:")) {
      read_datatype(words.back());
    } else if (line.starts_with("# [ pairs:") && line != "# [ pairs: 1 ] [ window size: 64 ]") {
      obstacle_ = "of osu_mbw_mr with several pairs or another window, which is not simulated";
    } else if (line.starts_with("# size") || line.starts_with("# avg latency")) {
      start_rows(line.starts_with("# size"), line.starts_with("# size") ? 1 : 0);
    }
  }

  void read_imb_heading(std::string_view line, const Words& words) {
    if (line.starts_with("# #processes =")) sample_.values["ranks"] = words.back();
    if (words.front() != "#bytes" && words.front() != "#repetitions") return;
    for (const char* name : {"t[usec]", "t_avg[usec]"}) {
      const auto found = std::ranges::find(words, name);
      if (found != words.end()) start_rows(words.front() == "#bytes", found - words.begin());
    }
  }

  void read_datatype(std::string_view name) {
    static const Dictionary types{{"mpi_char.", "int8"},
                                  {"mpi_int.", "int32"},
                                  {"mpi_float.", "float"},
                                  {"mpi_double.", "double"}};
    sample_.values["type"] = types.contains(name) ? types.at(name) : name;
  }

  void start_rows(bool sized, std::size_t time_column) {
    sized_ = sized;
    time_column_ = time_column;
    last_bytes_.reset();
  }

  /// Sizes rise, and a barrier has one row. That tells rows from other numbers that a job prints.
  bool is_next_row(const Words& words) const {
    if (!sized_) return !last_bytes_;
    const bool is_size = is_count(words.front()) && words.front().size() <= 10;
    return is_size && (!last_bytes_ || parse_size(words.front()) > *last_bytes_);
  }

  Record record_of(double figure, const std::string& origin) const {
    Record record = sample_;
    record.origin = origin;
    record.values["bytes"] = std::to_string(*last_bytes_);
    // A byte a microsecond is one of OSU's megabytes a second.
    const bool is_rate = op_ == Op::bandwidth && figure > 0;
    record.latency_us = is_rate ? static_cast<double>(*last_bytes_) / figure : figure;
    return record;
  }

  std::optional<Op> op_;
  bool of_imb_;
  Record sample_;
  std::string obstacle_;  // Why the rows are left out, if they are.
  bool sized_ = false;
  std::optional<std::size_t> time_column_;
  std::optional<std::size_t> last_bytes_;
};

/// `KEY=VALUE ...`, which a job script prints to say what the tables below it do not.
Record::Values read_label(std::string_view text) {
  Record::Values values;
  if (trim(text).empty()) return values;
  for (const std::string& word : words_of(text)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) throw InputError("'{}' is not KEY=VALUE", word);
    const Key& key = find_key(word.substr(0, equals));
    const std::string value = word.substr(equals + 1);
    if (key.assign == nullptr) throw InputError("{} says nothing of a case", key.name);
    if (key.name == "set") {
      values["settings"] += value + ';';
    } else {
      values[std::string(key.name)] = value;
    }
  }
  return values;
}

std::string_view osu_name(std::string_view after_title) {
  return trim(after_title.substr(0, after_title.rfind(" test")));
}

}  // namespace

bool read_benchmark_log(std::string_view text, std::string_view source, Records& records) {
  std::optional<Table> table;
  Record::Values label;
  std::string tag;  // What a launcher puts before each line, as `srun --label` does.
  int number = 0;
  for (const std::string_view raw : lines_of(text)) {
    const std::string typed = tidy(std::string(raw));
    const std::string origin = fmt::format("{}:{}", source, ++number);
    const std::string lowered = lower_case(typed);
    std::string_view line = lowered;
    const std::size_t hash = std::min(line.find("# "), line.size());
    const std::string_view comment = line.substr(hash);
    const bool of_imb = comment.starts_with(imb_title) && words_of(comment).size() == 3;
    blaming(origin, [&] {
      if (line.starts_with(our_label)) {
        label = read_label(typed.substr(our_label.size()));
      } else if (of_imb || comment.starts_with(osu_title)) {
        tag = trim(line.substr(0, hash));
        table.emplace(
            of_imb ? comment.substr(imb_title.size()) : osu_name(comment.substr(osu_title.size())),
            of_imb, origin, label);
      } else if (table) {
        if (line.starts_with(tag)) line = trim(line.substr(tag.size()));
        table->read(line, origin, records);
      }
    });
  }
  return table.has_value();
}

}  // namespace shmsim
