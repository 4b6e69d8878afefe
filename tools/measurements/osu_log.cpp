// The tables of the OSU micro-benchmarks, as versions 5 to 7 print them.
#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/benchmarks/halo.hpp"
#include "shmsim/scenarios/cases/keys.hpp"
#include "shmsim/tools/measurements/log_parser.hpp"

namespace shmsim {
namespace {

using Dictionary = std::map<std::string_view, std::string_view>;

constexpr std::string_view unordered_rows =
    "out of the order of sizes, or after a barrier's one row";

/// The vector and `w` forms of OSU have equal blocks of one type. A persistent send is a
/// non-blocking one, and the further processes of the multi-process test only sleep.
const Dictionary& osu_ops() {
  static const Dictionary by_benchmark{{"latency", "pingpong"},
                                       {"multi-process latency", "pingpong"},
                                       {"multi latency", "multi_pingpong"},
                                       {"bandwidth", "bandwidth"},
                                       {"bandwidth persistent", "bandwidth"},
                                       {"bi-directional bandwidth", "bibandwidth"},
                                       {"bi-directional bandwidth persistent", "bibandwidth"},
                                       {"multiple bandwidth / message rate", "bandwidth"},
                                       {"barrier latency", "barrier"},
                                       {"broadcast latency", "bcast"},
                                       {"reduce latency", "reduce"},
                                       {"allreduce latency", "allreduce"},
                                       {"gather latency", "gather"},
                                       {"gatherv latency", "gatherv"},
                                       {"scatter latency", "scatter"},
                                       {"scatterv latency", "scatterv"},
                                       {"allgather latency", "allgather"},
                                       {"allgatherv latency", "allgatherv"},
                                       {"all-to-all latency", "alltoall"},
                                       {"all-to-allv latency", "alltoallv"},
                                       {"all-to-allw latency", "alltoallv"},
                                       {"reduce_scatter latency", "reduce_scatter"},
                                       {"reduce_scatter_block latency", "reduce_scatter_block"},
                                       {"neighborhood allgather latency", "neighbor_allgather"},
                                       {"neighborhood allgatherv latency", "neighbor_allgather"},
                                       {"neighborhood alltoall latency", "neighbor_alltoall"},
                                       {"neighborhood alltoallv latency", "neighbor_alltoall"},
                                       {"neighborhood alltoallw latency", "neighbor_alltoall"},
                                       {"neighborhood all-to-allv latency", "neighbor_alltoall"},
                                       {"neighborhood all-to-allw latency", "neighbor_alltoall"},
                                       {"mpi_put latency", "put"},
                                       {"mpi_get latency", "get"},
                                       {"mpi_accumulate latency", "accumulate"},
                                       {"mpi_get_accumulate latency", "get_accumulate"},
                                       {"mpi_fetch_and_op latency", "fetch_and_op"},
                                       {"mpi_compare_and_swap latency", "compare_and_swap"},
                                       {"mpi_put bandwidth", "put_bandwidth"},
                                       {"mpi_put bi-directional bandwidth", "put_bandwidth"},
                                       {"mpi_get bandwidth", "get_bandwidth"}};
  return by_benchmark;
}

/// Returns whether the text had the words.
bool remove_words(std::string& text, std::string_view words) {
  const std::size_t at = text.find(words);
  if (at != std::string::npos) text.erase(at, words.size());
  return at != std::string::npos;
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

  void read_before_title(std::string_view line) override {
    constexpr std::string_view grid_start = "dimensions size =";
    if (line.find("time took to create topology graph") != std::string_view::npos)
      has_graph_ = true;
    if (const std::size_t at = line.find(grid_start); at != std::string_view::npos) {
      grid_ = line.substr(at + grid_start.size());
      has_graph_ = true;
    }
  }

  void begin_table(std::string_view title, ImportedRow known) override {
    std::string benchmark(benchmark_in(title));
    remove_words(benchmark, "personalized exchange ");
    // A persistent collective starts a schedule and waits for it.
    const bool has_overlap = remove_words(benchmark, "non-blocking ");
    const bool is_persistent =
        benchmark.ends_with("persistent latency") && remove_words(benchmark, "persistent ");
    // osu_neighbor_alltoallw prints the title of osu_alltoallw.
    if (std::exchange(has_graph_, false) && benchmark == "all-to-allw latency") {
      benchmark.insert(0, "neighborhood ");
    }
    reset(std::move(known), osu_ops().contains(benchmark) ? benchmark : benchmark_in(title),
          osu_ops());
    expects_heading_ = true;
    sized_.reset();
    has_overlap_ = has_overlap;
    directions_ = 1;
    const std::string grid = std::exchange(grid_, {});
    if (!skip_reason.empty()) return;

    if (stated("op").starts_with("neighbor")) read_grid(words_of(grid));
    if (has_overlap || is_persistent) {
      row_template.values["op"].insert(0, "i");
      row_template.values["settings"] += "compute_ns=0;";
    }
    if (benchmark == "mpi_put bi-directional bandwidth") {
      row_template.values["settings"] += "pattern=ring;";
      directions_ = 2;
    }
  }

  void read(std::string_view line, const TextLines& place, ImportedResults& imported) override {
    const std::vector<std::string_view> words = words_of(line);
    if (line.starts_with('#')) return read_heading(line, words.back());
    if (words.empty()) return;
    if (!sized_) {
      if (is_whole_row(words, /*sized=*/true)) leave_out(headless_rows, imported);
      return;
    }
    if (!is_whole_row(words, *sized_) || words.size() < least_columns_) {
      if (is_damaged_row(words)) leave_out(damaged_rows, imported);
      return;
    }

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
    // Versions before 7 print no type, but the size of this operation's one element.
    if (stated("op") == "fetch_and_op" && bytes == 8 && stated("type") == "int8") {
      row_template.values["type"] = "int64";
    }
    // OSU's MB/s equals bytes per microsecond.
    const double number = parse_number(words[figure_column_]);
    const bool is_rate = stated("op").ends_with("bandwidth") && number > 0;
    add_row(bytes, is_rate ? directions_ * static_cast<double>(bytes) / number : number, place,
            imported);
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
    } else if (line.starts_with("# [ pairs:")) {
      read_pairs(words_of(line));
    } else if (is_heading(line)) {
      if (!std::exchange(expects_heading_, false)) skip_reason = untitled_rows;
      if (line.ends_with("transmit size"))
        skip_reason = "with derived datatypes, which are not simulated";
      sized_ = line.starts_with("# size");
      sizes_.clear();
      figure_column_ = *sized_ ? 1 : 0;
      least_columns_ = 0;
      if (has_overlap_) find_pure_time(line);
    }
  }

  /// Only the time without computation is used. The others depend on the number of calls of
  /// MPI_Test, which OSU does not print.
  void find_pure_time(std::string_view heading) {
    const std::size_t at = heading.find("pure comm");
    if (at == std::string_view::npos) {
      skip_reason = "of a non-blocking collective without the column 'Pure Comm.'";
      return;
    }
    // The name of each time ends in `(us)`. The overlap follows them.
    figure_column_ += std::ranges::count(heading.substr(0, at), ')');
    least_columns_ = figure_column_ + 2;
  }

  /// Reads `# [ pairs: N ] [ window size: 64 ]`.
  void read_pairs(Words words) {
    if (words.size() != 10 || words[8] != "64") {
      skip_reason = "of osu_mbw_mr with another window than 64, which is not simulated";
    } else if (const auto pairs = parse_integer(words[3], 1, max_ranks / 2); pairs > 1) {
      row_template.values["op"] = "multi_bandwidth";
      row_template.values["ranks"] = std::to_string(2 * pairs);
    }
  }

  /// OSU does not print the radius of its neighbourhood, so this assumes the default of 1.
  void read_grid(Words words) {
    std::vector<int> sides;
    std::size_t ranks = 1;
    for (const std::string_view word : words) {
      if (!is_count(word)) break;
      sides.push_back(
          static_cast<int>(parse_integer(word, 1, static_cast<int>(max_ranks / ranks))));
      ranks *= sides.back();
    }
    if (sides.empty() || sides.size() > halo_dimensions.max ||
        sides != grid_sides(static_cast<int>(ranks), static_cast<int>(sides.size()))) {
      skip_reason =
          "of a neighbourhood without the line 'Dimensions size', or on another grid than shmsim's";
      return;
    }
    row_template.values["ranks"] = std::to_string(ranks);
    row_template.values["settings"] += fmt::format("dimensions={};stencil=box;", sides.size());
  }

  void read_one_sided(std::string_view call) {
    static const Dictionary settings{
        {"mpi_win_allocate", "window=allocate"}, {"mpi_win_create", "window=create"},
        {"mpi_win_flush", "sync=flush"},         {"mpi_win_lock/unlock", "sync=lock"},
        {"mpi_win_fence", "sync=fence"},         {"mpi_win_post/start/complete/wait", "sync=pscw"}};
    if (settings.contains(call)) {
      const std::string_view setting = settings.at(call);
      const bool takes_turns = (setting == "sync=fence" || setting == "sync=pscw") &&
                               !stated("op").ends_with("bandwidth");
      row_template.values["settings"] +=
          fmt::format("{};{}", setting, takes_turns ? "pattern=pingpong;" : "");
    } else if (skip_reason.empty()) {
      skip_reason = fmt::format("with {}, which is not simulated", call);
    }
    row_template.values.erase("ranks");               // These always run on two ranks.
    row_template.values.try_emplace("type", "int8");  // Versions before 7 do not print the type.
  }

  // What a neighbourhood benchmark has printed before its title.
  bool has_graph_ = false;
  std::string grid_;

  bool has_overlap_ = false;
  int directions_ = 1;  // A rate is the sum over this many ranks, of which shmsim times each.
  std::size_t figure_column_ = 0;
  std::size_t least_columns_ = 0;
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
