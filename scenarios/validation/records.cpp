#include "shmsim/scenarios/validation/records.hpp"

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/scenarios/keys.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_file_bytes = 64 * mib;

}  // namespace

Records read_records(const std::vector<std::string>& paths) {
  Records records;
  for (const std::string& path : paths) {
    const std::string text = read_text_file(path, max_file_bytes);
    if (!read_benchmark_log(text, path, records) && !read_results_table(text, path, records) &&
        !read_latency_matrix(text, path, records)) {
      throw InputError(
          "{} is not CSV with a latency_us column, the output of OSU or IMB with its headings, or "
          "a core-to-core matrix",
          path);
    }
    if (records.rows.size() > max_cases) throw InputError("{}: more than {} rows", path, max_cases);
  }
  return records;
}

}  // namespace shmsim
