#include "shmsim/tools/measurements/log_dialect.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/cases/keys.hpp"

namespace shmsim {

bool LogDialect::is_count(std::string_view word) {
  constexpr std::size_t max_digits = 12;
  return !word.empty() && word.size() <= max_digits &&
         word.find_first_not_of("0123456789") == std::string_view::npos;
}

bool LogDialect::is_decimal(std::string_view word) {
  const std::vector<std::string_view> parts = split(word, '.');
  return parts.size() == 2 && std::ranges::all_of(parts, is_count);
}

std::string LogDialect::type_named(std::string_view datatype) {
  static const std::map<std::string_view, std::string_view> types{
      {"mpi_byte", "int8"}, {"mpi_char", "int8"},   {"mpi_signed_char", "int8"},
      {"mpi_int", "int32"}, {"mpi_float", "float"}, {"mpi_double", "double"}};
  return std::string(types.contains(datatype) ? types.at(datatype) : datatype);
}

void LogDialect::reset(Record known, std::string_view benchmark,
                       const std::map<std::string_view, std::string_view>& ops) {
  sample = std::move(known);
  obstacle.clear();
  if (ops.contains(benchmark)) {
    sample.values["op"] = ops.at(benchmark);
  } else if (benchmark.empty()) {
    obstacle = untitled_rows;
  } else {
    obstacle = fmt::format("of the benchmark '{}', which is not simulated", benchmark);
  }
}

std::string_view LogDialect::stated(std::string_view key) const {
  const auto found = sample.values.find(key);
  return found == sample.values.end() ? std::string_view() : found->second;
}

void LogDialect::add_row(std::size_t bytes, double latency_us, const Lines& place,
                         Records& records) const {
  const std::string type = lower_case(stated("type"));
  if (!obstacle.empty()) {
    ++records.left_out[obstacle];
  } else if (type.starts_with("mpi")) {
    ++records.left_out[fmt::format("of the type {}, which is not simulated", type)];
  } else if (bytes > max_message_bytes) {
    ++records.left_out[fmt::format("of over {}iB", format_size(max_message_bytes))];
  } else {
    Record row = sample;
    row.origin = place.origin();
    row.values["bytes"] = std::to_string(bytes);
    row.latency_us = latency_us;
    records.add(std::move(row));
  }
}

}  // namespace shmsim
