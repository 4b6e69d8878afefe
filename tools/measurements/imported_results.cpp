#include "shmsim/tools/measurements/imported_results.hpp"

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/cases/keys.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_file_bytes = 128 * mib;
constexpr double min_latency_us = 1e-6;
constexpr double max_latency_us = 1e10;

}  // namespace

void ImportedResults::add(ImportedRow row) {
  if (row.latency_us == 0) {
    ++left_out["with a time of zero"];
    return;
  }
  if (row.latency_us < 0) throw InputError("the time is negative");
  if (row.latency_us < min_latency_us || row.latency_us > max_latency_us) {
    throw InputError("the time is {} microseconds, but must be from {} to {:g}", row.latency_us,
                     min_latency_us, max_latency_us);
  }
  if (rows.size() == max_cases) throw InputError("the rows are past the limit of {}", max_cases);
  rows.push_back(std::move(row));
}

ImportedResults import_results(const std::vector<std::string>& paths) {
  ImportedResults imported;
  for (const std::string& path : paths) {
    const std::string text = read_text_file(path, max_file_bytes);
    if (!read_benchmark_log(text, path, imported) && !read_results_table(text, path, imported) &&
        !read_latency_matrix(text, path, imported)) {
      throw InputError(
          "{} is not CSV with a latency_us column, the output of OSU or IMB with its headings, or "
          "a core-to-core matrix",
          path);
    }
  }
  return imported;
}

}  // namespace shmsim
