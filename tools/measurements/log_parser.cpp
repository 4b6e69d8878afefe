#include "shmsim/tools/measurements/log_parser.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "shmsim/base/text.hpp"
#include "shmsim/scenarios/cases/keys.hpp"

namespace shmsim {

bool LogParser::is_count(std::string_view word) {
  constexpr std::size_t max_digits = 12;
  return !word.empty() && word.size() <= max_digits &&
         word.find_first_not_of("0123456789") == std::string_view::npos;
}

bool LogParser::is_decimal(std::string_view word) {
  const std::vector<std::string_view> parts = split(word, '.');
  return parts.size() == 2 && std::ranges::all_of(parts, is_count);
}

std::string LogParser::type_named(std::string_view datatype) {
  static const std::map<std::string_view, std::string_view> types{
      {"mpi_byte", "int8"},       {"mpi_char", "int8"},          {"mpi_signed_char", "int8"},
      {"mpi_int", "int32"},       {"mpi_float", "float"},        {"mpi_double", "double"},
      {"mpi_long_long", "int64"}, {"mpi_long_long_int", "int64"}};
  return std::string(types.contains(datatype) ? types.at(datatype) : datatype);
}

void LogParser::reset(ImportedRow known, std::string_view benchmark,
                      const std::map<std::string_view, std::string_view>& ops) {
  row_template = std::move(known);
  skip_reason.clear();
  if (ops.contains(benchmark)) {
    row_template.values["op"] = ops.at(benchmark);
  } else if (benchmark.empty()) {
    skip_reason = untitled_rows;
  } else {
    skip_reason = fmt::format("of the benchmark '{}', which is not simulated", benchmark);
  }
}

std::string_view LogParser::stated(std::string_view key) const {
  const auto found = row_template.values.find(key);
  return found == row_template.values.end() ? std::string_view() : found->second;
}

void LogParser::add_row(std::size_t bytes, double latency_us, const TextLines& place,
                        ImportedResults& imported) const {
  const std::string type = lower_case(stated("type"));
  if (!skip_reason.empty()) {
    ++imported.left_out[skip_reason];
  } else if (type.starts_with("mpi")) {
    ++imported.left_out[fmt::format("of the type {}, which is not simulated", type)];
  } else if (bytes > max_message_bytes) {
    ++imported.left_out[fmt::format("of over {}iB", format_size(max_message_bytes))];
  } else {
    ImportedRow row = row_template;
    row.origin = place.origin();
    row.values["bytes"] = std::to_string(bytes);
    row.latency_us = latency_us;
    imported.add(std::move(row));
  }
}

}  // namespace shmsim
