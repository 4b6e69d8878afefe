#include "shmsim/tools/report/columns.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

using Row = const Result&;

const Case& asked(Row row) {
  return row.resolved.asked;
}

const Benchmark& benchmark(Row row) {
  return row.resolved.asked.benchmark;
}

template <class Enum, class Names>
GridValue word(Enum value, const Names& names) {
  return std::string(name_of(value, names));
}

template <class Integer>
GridValue integer(Integer value) {
  return static_cast<std::int64_t>(value);
}

GridValue rounded(double value, double steps_per_unit) {
  return std::round(value * steps_per_unit) / steps_per_unit;
}

template <double Measurement::* field>
GridValue microseconds(Row row) {
  return row.measurement ? rounded(*row.measurement.*field, 1e6) : GridValue{};
}

/// The rate per microsecond, if each message counts as `amount`. Empty unless the benchmark streams
/// messages.
GridValue per_microsecond(Row row, double amount) {
  if (!benchmark(row).op->is_stream() || !row.measurement || row.measurement->latency_us <= 0)
    return {};
  return rounded(amount / row.measurement->latency_us, 1e3);
}

/// The total over all ranks.
GridValue updates_per_second(Row row) {
  if (benchmark(row).op->name() != "gups" || !row.measurement || row.measurement->latency_us <= 0) {
    return {};
  }
  return integer(std::llround(asked(row).ranks * 1e6 / row.measurement->latency_us));
}

GridValue lost_percent(Row row) {
  if (!row.measurement || row.measurement->checked_updates == 0) return {};
  return rounded(100 * static_cast<double>(row.measurement->lost_updates) /
                     static_cast<double>(row.measurement->checked_updates),
                 1e4);
}

GridValue iterations(Row row) {
  if (row.measurement) return integer(row.measurement->iterations);
  return benchmark(row).iterations ? integer(*benchmark(row).iterations) : GridValue{};
}

GridValue backend(Row row) {
  if (row.measurement && !row.measurement->real_library.empty()) return "mpi";
  return word(row.resolved.backend, backend_names);
}

GridValue calibration(Row row) {
  const bool native = row.resolved.backend == Backend::native;
  return std::string(native ? "" : row.resolved.machine->calibration());
}

GridValue validation(Row row) {
  const bool native = row.resolved.backend == Backend::native;
  return std::string(native ? "" : expected_error(row.resolved).reason);
}

template <double TimeRange::* end>
GridValue end_of_range(Row row) {
  const std::optional<TimeRange> range = range_of(row);
  return range ? rounded(*range.*end, 1e6) : GridValue{};
}

bool is_nonblocking(Row row) {
  return benchmark(row).op->is_nonblocking();
}

template <double Measurement::* field>
GridValue if_nonblocking(Row row) {
  return is_nonblocking(row) ? microseconds<field>(row) : GridValue{};
}

GridValue overlap(Row row) {
  const std::optional<double> percent = overlap_pct(row);
  return percent ? rounded(*percent, 100) : GridValue{};
}

Grid cells_in(std::span<const Column> shown, const std::vector<Result>& results) {
  Grid grid;
  for (const Column& column : shown) grid.header.emplace_back(column.name);
  for (const Result& result : results) {
    std::vector<GridValue>& cells = grid.rows.emplace_back();
    for (const Column& column : shown) cells.push_back(column.of(result));
  }
  return grid;
}

}  // namespace

std::span<const Column> columns() {
  using enum Column::Role;
  // clang-format off
  static const std::vector<Column> table{
    {"machine", identity, [](Row row) -> GridValue { return asked(row).machine.text; }},
    {"library", identity, [](Row row) -> GridValue { return asked(row).library.text; }},
    {"op", identity, [](Row row) { return GridValue{std::string(benchmark(row).op->name())}; }},
    {"algorithm", identity, [](Row row) -> GridValue { return asked(row).algorithm.text; }},
    {"type", identity, [](Row row) { return word(benchmark(row).type, type_names); }},
    {"nodes", detail, [](Row row) { return integer(asked(row).nodes); }},
    {"ranks", identity, [](Row row) { return integer(asked(row).ranks); }},
    {"placement", identity, [](Row row) -> GridValue { return asked(row).placement.text; }},
    {"bytes", identity, [](Row row) { return integer(benchmark(row).bytes); }},
    {"latency_us", result, microseconds<&Measurement::latency_us>},
    {"min_us", result, microseconds<&Measurement::min_us>},
    {"max_us", result, microseconds<&Measurement::max_us>},
    {"ran", result, [](Row row) { return row.measurement ? row.measurement->ran : GridValue{}; }},
    {"protocol", result, [](Row row) { return row.measurement ? word(row.measurement->protocol, protocol_names) : GridValue{}; }},
    {"network", detail, [](Row row) -> GridValue { return asked(row).network.text; }},
    {"method", detail, [](Row row) { return word(benchmark(row).method, method_names); }},
    {"buffers", detail, [](Row row) { return word(benchmark(row).buffers, buffers_names); }},
    {"settings", detail, [](Row row) -> GridValue { return asked(row).settings_text(); }},

    {"reduction", detail, [](Row row) { return word(benchmark(row).reduction, operator_names); }},
    {"root", detail, [](Row row) { return integer(benchmark(row).root); }},
    {"iterations", detail, iterations},
    {"mb_per_s", result, [](Row row) { return per_microsecond(row, static_cast<double>(benchmark(row).bytes)); }},
    {"messages_per_us", result, [](Row row) { return per_microsecond(row, 1); }},
    {"backend", record, backend},
    {"calibration", record, calibration},
    {"verified", record, [](Row row) -> GridValue { return row.measurement && row.measurement->verified ? "yes" : "no"; }},
    {"queue", record, [](Row row) -> GridValue { return std::string(row.resolved.library->messaging().queue->name); }},
    {"queue_bytes", record, [](Row row) { return integer(row.resolved.queue_bytes()); }},
    {"notes", record, [](Row row) -> GridValue { return fmt::to_string(fmt::join(notes_of(row), "; ")); }},
    {"validation", record, validation},
    {"updates_per_s", result, updates_per_second},
    {"lost_pct", result, lost_percent},
  };
  // clang-format on
  return table;
}

std::span<const Column> range_columns() {
  static const std::vector<Column> table{
      {"low_us", Column::Role::result, end_of_range<&TimeRange::low>},
      {"high_us", Column::Role::result, end_of_range<&TimeRange::high>}};
  return table;
}

std::span<const Column> overlap_columns() {
  static const std::vector<Column> table{
      {"compute_us", Column::Role::result, if_nonblocking<&Measurement::compute_us>},
      {"pure_us", Column::Role::result, if_nonblocking<&Measurement::pure_us>},
      {"overlap_pct", Column::Role::result, overlap}};
  return table;
}

std::optional<double> overlap_pct(const Result& result) {
  if (!result.measurement || result.measurement->pure_us <= 0) return std::nullopt;
  const Measurement& times = *result.measurement;
  return std::max(0.0, 100 * (1 - (times.latency_us - times.compute_us) / times.pure_us));
}

const Column& column_named(std::string_view name) {
  return *std::ranges::find(columns(), name, &Column::name);
}

std::vector<std::string> notes_of(const Result& result) {
  if (!result.measurement) return {"failed: " + result.failure};
  const Measurement& measurement = *result.measurement;
  std::vector<std::string> notes;
  if (!measurement.real_library.empty()) {
    notes.push_back(fmt::format("timed with {}, whose profile supplies `ran` and `protocol`",
                                measurement.real_library));
  }
  if (measurement.extrapolated) {
    notes.emplace_back("the choice of algorithm is extrapolated from what is known of the library");
  }
  if (measurement.oversubscribed) {
    notes.emplace_back(
        "oversubscribed: ranks shared hardware threads, so times are not comparable");
  }
  if (measurement.host_was_busy) {
    notes.emplace_back("other work on the host took a rank's core, so this time is not comparable");
  }
  if (measurement.cores_moved) {
    notes.emplace_back("the host moved its virtual cores, so this time is not comparable");
  }
  if (!measurement.cma_refusal.empty()) {
    notes.push_back("CMA refused, so large messages took two copies: " + measurement.cma_refusal);
  }
  if (!measurement.pin_failure.empty()) notes.push_back("not pinned: " + measurement.pin_failure);
  return notes;
}

std::string identify(const Result& result) {
  std::vector<std::string> pairs;
  for (const Column& column : columns()) {
    const std::string text = text_of(column.of(result));
    if ((column.role == Column::Role::identity || column.name == "settings" ||
         (result.resolved.network && (column.name == "nodes" || column.name == "network"))) &&
        !text.empty()) {
      pairs.push_back(fmt::format("{}={}", column.name, text));
    }
  }
  return fmt::to_string(fmt::join(pairs, " "));
}

Grid grid_of(const std::vector<Result>& results, const Grid& added) {
  Grid grid = side_by_side(side_by_side(cells_in(columns(), results), added),
                           cells_in(range_columns(), results));
  if (std::ranges::none_of(results, is_nonblocking)) return grid;
  return side_by_side(std::move(grid), cells_in(overlap_columns(), results));
}

}  // namespace shmsim
