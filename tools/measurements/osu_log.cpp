// The tables of the OSU micro-benchmarks, as versions 5 to 7 print them.
#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/tools/measurements/log_parser.hpp"

namespace shmsim {
namespace {

using Dictionary = std::map<std::string_view, std::string_view>;

constexpr std::string_view unordered_rows =
    "out of the order of sizes, or after a barrier's one row";

const Dictionary& osu_ops() {
  static const Dictionary by_benchmark{{"latency", "pingpong"},
                                       {"bandwidth", "bandwidth"},
                                       {"multiple bandwidth / message rate", "bandwidth"},
                                       {"barrier latency", "barrier"},
                                       {"broadcast latency", "bcast"},
                                       {"reduce latency", "reduce"},
                                       {"allreduce latency", "allreduce"},
                                       {"gather latency", "gather"},
                                       {"scatter latency", "scatter"},
                                       {"allgather latency", "allgather"},
                                       {"all-to-all personalized exchange latency", "alltoall"},
                                       {"reduce_scatter latency", "reduce_scatter"},
                                       {"mpi_put latency", "put"},
                                       {"mpi_get latency", "get"},
                                       {"mpi_accumulate latency", "accumulate"}};
  return by_benchmark;
}

/// For the title `# osu mpi broadcast latency test v7.5`, returns `broadcast latency`.
std::string_view benchmark_in(std::string_view title) {
  for (const std::string_view start : {"# ", "osu ", "mpi "}) {
    if (title.starts_with(start)) title.remove_prefix(start.size());
  }
  return title.substr(0, title.rfind(" test"));
}

class OsuParser final : public LogParser {
 public:
  bool is_title(std::string_view comment) override {
    return comment.starts_with("# osu mpi") ||
           (comment.starts_with("# osu ") && comment.find(" test v") != std::string_view::npos);
  }

  bool is_heading(std::string_view line) const override {
    const auto has = [&](std::string_view text) {
      return line.find(text) != std::string_view::npos;
    };
    return line.starts_with("# avg latency") || line.starts_with("# overall(us)") ||
           (line.starts_with("# size") && (has("(us)") || has("mb/s")));
  }

  void begin_table(std::string_view title, ImportedRow known) override {
    reset(std::move(known), benchmark_in(title), osu_ops());
    expects_heading_ = true;
    sized_.reset();
  }

  void read(std::string_view line, const TextLines& place, ImportedResults& imported) override {
    const std::vector<std::string_view> words = words_of(line);
    if (line.starts_with('#')) return read_heading(line, words.back());
    if (words.empty()) return;
    if (!sized_) {
      if (is_whole_row(words, /*sized=*/true)) leave_out(headless_rows, imported);
      return;
    }
    if (!is_whole_row(words, *sized_)) {
      if (is_damaged_row(words)) leave_out(damaged_rows, imported);
      return;
    }

    const std::string_view figure = words[*sized_ ? 1 : 0];
    const std::size_t bytes = *sized_ ? parse_size(words.front()) : 0;
    // Sizes increase within a table, and a barrier has one row. If the sizes start again, this is a
    // new table whose title is missing.
    if (sizes_.empty() || bytes > sizes_.back()) {
      sizes_.push_back(bytes);
      columns_ = words.size();
    } else if (words.size() != columns_) {
      return;
    } else if (*sized_ && bytes == sizes_.front() && sizes_.size() > 1) {
      skip_reason = headless_rows;
      sizes_ = {bytes};
    } else {
      return leave_out(unordered_rows, imported);
    }
    if (std::ranges::count(words, "fail") > 0) {
      ++imported.left_out["that failed their validation"];
      return;
    }
    // OSU's MB/s equals bytes per microsecond.
    const double number = parse_number(figure);
    const bool is_rate = stated("op") == "bandwidth" && number > 0;
    add_row(bytes, is_rate ? static_cast<double>(bytes) / number : number, place, imported);
  }

 private:
  static bool is_entry(std::string_view word) {
    return is_count(word) || is_decimal(word) || word == "pass" || word == "fail";
  }

  static bool is_whole_row(Words words, bool sized) {
    if (sized && (words.size() < 2 || !is_count(words.front()))) return false;
    return is_decimal(words[sized ? 1 : 0]) && std::ranges::all_of(words, is_entry);
  }

  /// Whether the line starts as the table's next row would. That distinguishes a damaged row from
  /// other numbers that a job prints.
  bool is_damaged_row(Words words) const {
    const auto is_figure = [](std::string_view word) {
      return is_count(word.substr(0, 1)) || word == "inf" || word.ends_with("nan") ||
             (word.starts_with('-') && is_decimal(word.substr(1)));
    };
    if (sized_ != true) return sizes_.empty() && !is_count(words[0]) && is_figure(words[0]);
    if (!is_count(words[0])) return false;
    const std::size_t bytes = parse_size(words[0]);
    if (words.size() == 1) return !sizes_.empty() && bytes == 2 * sizes_.back();
    return (sizes_.empty() || bytes > sizes_.back()) && is_figure(words[1]);
  }

  void leave_out(std::string_view reason, ImportedResults& imported) const {
    ++imported.left_out[skip_reason.empty() ? std::string(reason) : skip_reason];
  }

  void read_heading(std::string_view line, std::string_view last_word) {
    if (line.starts_with("# datatype:")) {
      row_template.values["type"] = type_named(last_word.substr(0, last_word.find('.')));
      expects_heading_ = true;
      sizes_.clear();  // Versions 7.1 to 7.3 need not print the heading again.
    } else if (line.starts_with("# window creation:") || line.starts_with("# synchronization:")) {
      read_one_sided(last_word);
    } else if (line.starts_with("# [ pairs:") && line != "# [ pairs: 1 ] [ window size: 64 ]") {
      skip_reason = "of osu_mbw_mr with several pairs or another window, which is not simulated";
    } else if (is_heading(line)) {
      if (!std::exchange(expects_heading_, false)) skip_reason = untitled_rows;
      if (line.ends_with("transmit size"))
        skip_reason = "with derived datatypes, which are not simulated";
      sized_ = line.starts_with("# size");
      sizes_.clear();
    }
  }

  void read_one_sided(std::string_view call) {
    static const Dictionary settings{
        {"mpi_win_allocate", "window=allocate"},
        {"mpi_win_create", "window=create"},
        {"mpi_win_flush", "sync=flush"},
        {"mpi_win_lock/unlock", "sync=lock"},
        {"mpi_win_fence", "sync=fence;pattern=pingpong"},
        {"mpi_win_post/start/complete/wait", "sync=pscw;pattern=pingpong"}};
    if (settings.contains(call)) {
      row_template.values["settings"] += fmt::format("{};", settings.at(call));
    } else if (skip_reason.empty()) {
      skip_reason = fmt::format("with {}, which is not simulated", call);
    }
    row_template.values.erase("ranks");               // These always run on two ranks.
    row_template.values.try_emplace("type", "int8");  // Versions before 7 do not print the type.
  }

  bool expects_heading_ = false;
  // Whether rows start with a size. Unset until the heading has been read.
  std::optional<bool> sized_;
  // The width of the last row. Other numbers that a job prints seldom have the same width.
  std::size_t columns_ = 0;
  std::vector<std::size_t> sizes_;  // The sizes of the table's rows so far.
};

}  // namespace

std::unique_ptr<LogParser> osu_parser() {
  return std::make_unique<OsuParser>();
}

}  // namespace shmsim
