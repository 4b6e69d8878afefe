// The tables of the Intel MPI Benchmarks.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/cases/keys.hpp"
#include "shmsim/tools/measurements/log_parser.hpp"

namespace shmsim {
namespace {

constexpr std::string_view title_start = "# benchmarking ";

const std::map<std::string_view, std::string_view>& imb_ops() {
  static const std::map<std::string_view, std::string_view> by_benchmark{
      {"pingpong", "pingpong"},     {"barrier", "barrier"},
      {"bcast", "bcast"},           {"reduce", "reduce"},
      {"allreduce", "allreduce"},   {"gather", "gather"},
      {"scatter", "scatter"},       {"allgather", "allgather"},
      {"alltoall", "alltoall"},     {"reduce_scatter", "reduce_scatter"},
      {"gatherv", "gatherv"},       {"scatterv", "scatterv"},
      {"allgatherv", "allgatherv"}, {"alltoallv", "alltoallv"}};
  return by_benchmark;
}

/// What IMB prints about its version and options, before the tables.
struct Preamble {
  /// Whether the size of a Reduce_scatter is one rank's block, as it is after version 2019.0.
  std::optional<bool> scatters_blocks;
  std::string type;
  std::string reduction_type;
  bool off_cache = false;
  bool back_to_back = false;
  bool shifts_root = false;
  std::string unsimulated;  ///< An option that affects every benchmark and is not simulated.
};

class ImbParser final : public LogParser {
 public:
  bool is_title(std::string_view comment) override {
    const std::vector<std::string_view> words = words_of(comment);
    read_preamble(comment, words);
    return comment.starts_with(title_start) && (words.size() == 3 || words[3].starts_with('('));
  }

  bool is_heading(std::string_view line) const override {
    return line.find("#repetitions") != std::string_view::npos &&
           std::ranges::count(words_of(line), "#repetitions") > 0;
  }

  void begin_table(std::string_view title, ImportedRow known) override {
    reset(std::move(known), title.empty() ? title : words_of(title)[2], imb_ops());
    columns_ = 0;
    ranks_ = 0;
    const std::string op(stated("op"));
    const bool reduces = op.find("reduce") != std::string::npos;
    const std::string& type = reduces ? preamble_.reduction_type : preamble_.type;
    if (!type.empty()) row_template.values["type"] = type;
    if (preamble_.off_cache) row_template.values["buffers"] = "cold";
    if (preamble_.back_to_back) row_template.values["method"] = "back-to-back";
    if (!skip_reason.empty()) return;
    if (!preamble_.unsimulated.empty()) {
      skip_reason = fmt::format("with {}, which is not simulated", preamble_.unsimulated);
    } else if (preamble_.shifts_root && (op == "bcast" || op == "reduce" ||
                                         op.starts_with("gather") || op.starts_with("scatter"))) {
      skip_reason = "with -root_shift, which is not simulated";
    } else if (op == "reduce_scatter" && !preamble_.scatters_blocks) {
      skip_reason =
          "of Reduce_scatter without the line of IMB's version, on which its sizes depend";
    }
  }

  void read(std::string_view line, const TextLines& place, ImportedResults& imported) override {
    const std::vector<std::string_view> words = words_of(line);
    if (words.empty()) return;
    if (line.starts_with("# #processes =") && words.size() > 3) return read_ranks(words[3]);
    if (is_heading(line)) return read_heading(words);
    if (words.size() < 2 || !is_count(words.front())) return;

    if (columns_ == 0) {
      if (is_count(words[1])) ++imported.left_out[std::string(headless_rows)];
    } else if (std::ranges::any_of(words, is_failure)) {
      ++imported.left_out["without a time"];
    } else if (is_whole_row(words)) {
      std::size_t bytes = bytes_column_ ? parse_size(words[*bytes_column_]) : 0;
      if (stated("op") == "reduce_scatter" && preamble_.scatters_blocks == true) bytes *= ranks_;
      add_row(bytes, parse_number(words[time_column_]), place, imported);
    } else if (is_count(words[1]) || is_decimal(words[1])) {
      ++imported.left_out[std::string(damaged_rows)];
    }
  }

 private:
  static bool is_failure(std::string_view word) {
    return word.starts_with("time-out") || word.starts_with("out-of-mem") ||
           word.starts_with("int-overflow");
  }

  void read_preamble(std::string_view comment, Words words) {
    const auto has = [&](std::string_view text) {
      return comment.find(text) != std::string_view::npos;
    };
    if (has("intel") && has("mpi benchmark") && has(" part")) {
      const std::string version(
          comment.substr(std::min(comment.find_first_of("123456789"), comment.size())));
      preamble_ = {std::atoi(version.substr(0, 4).c_str()) >= 2019 &&
                   !version.starts_with("2019,")};
    } else if (comment.starts_with("# mpi_datatype")) {
      (has("for reductions") ? preamble_.reduction_type : preamble_.type) =
          type_named(words.back());
    }
    // IMB prints its command line in a comment, so any comment may hold options.
    for (std::size_t value = 1; value < words.size(); ++value) {
      read_option(words[value - 1], words[value]);
    }
  }

  void read_option(std::string_view option, std::string_view value) {
    const bool on = std::ranges::count(std::array{"on", "yes", "enable", "true", "1"}, value) > 0;
    if (option == "-off_cache") preamble_.off_cache = value != "0";
    if (option == "-sync") preamble_.back_to_back = !on;
    if (option == "-root_shift") preamble_.shifts_root = on;

    const bool is_unsimulated =
        (option == "-contig_type" && value != "base") ||
        (option == "-map" && !value.starts_with("1x") && !value.ends_with("x1")) ||
        (option == "-mem_alloc_type" && value != "cpu") ||
        (option == "-thread_level" && value == "multiple") || (option == "-imb_barrier" && on) ||
        (option == "-warm_up" && !on) || option == "-load";
    if (is_unsimulated) preamble_.unsimulated = fmt::format("{} {}", option, value);
  }

  /// Parses the number of processes. A semicolon follows it if `-map` has reordered the ranks.
  void read_ranks(std::string_view word) {
    if (word.ends_with(';') && skip_reason.empty())
      skip_reason = "with -map, which is not simulated";
    ranks_ = parse_integer(word.substr(0, word.find(';')), 1, max_ranks);
    row_template.values["ranks"] = std::to_string(ranks_);
    if (stated("op") == "pingpong" && ranks_ != 2) {
      skip_reason = "of IMB-P2P's PingPong with several pairs, which is not simulated";
    }
  }

  void read_heading(Words words) {
    const auto column = [&](std::string_view name) -> std::optional<std::size_t> {
      const auto found = std::ranges::find(words, name);
      return found == words.end() ? std::nullopt : std::optional(found - words.begin());
    };
    const auto time = column("t_avg[usec]") ? column("t_avg[usec]") : column("t[usec]");
    if (skip_reason.empty()) {
      if (columns_ > 0 || !time) skip_reason = untitled_rows;
      if (column("defects"))
        skip_reason = "of a build that checks results, whose times are not valid";
      if (ranks_ == 0 && stated("op") == "reduce_scatter") skip_reason = damaged_rows;
    }
    bytes_column_ = column("#bytes");
    time_column_ = time.value_or(*column("#repetitions") + 1);
    columns_ = std::max(words.size(), time_column_ + 1);
  }

  bool is_whole_row(Words words) const {
    const auto is_entry = [](std::string_view word) { return is_count(word) || is_decimal(word); };
    return words.size() == columns_ && std::ranges::all_of(words, is_entry) &&
           is_decimal(words[time_column_]) && is_count(words[bytes_column_.value_or(0)]);
  }

  Preamble preamble_;
  std::size_t ranks_ = 0;
  std::size_t columns_ = 0;  // 0 until the heading has been read.
  std::optional<std::size_t> bytes_column_;
  std::size_t time_column_ = 0;
};

}  // namespace

std::unique_ptr<LogParser> imb_parser() {
  return std::make_unique<ImbParser>();
}

}  // namespace shmsim
