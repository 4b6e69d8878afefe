#include "shmsim/tools/place/traffic.hpp"

#include <unordered_map>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/models/memory/interval_map.hpp"
#include "shmsim/scenarios/cases/resolve.hpp"
#include "shmsim/scenarios/sweep/sweep.hpp"
#include "shmsim/tools/measurements/csv/matrix.hpp"

namespace shmsim {
namespace {

constexpr std::size_t max_matrix_file_bytes = 32 * mib;

/// A blank cell is 0.
std::vector<double> bytes_in(const CsvRow& row, std::size_t ranks,
                             const NumberFormat& number_format) {
  if (row.cells.size() > ranks || row.width < ranks) {
    throw InputError("the matrix has {} rows of numbers, so this one needs as many columns, not {}",
                     ranks, row.cells.size());
  }
  std::vector<double> sent;
  for (const std::string& cell : row.cells) {
    sent.push_back(cell.empty() ? 0 : number_format.read_count(cell));
    if (sent.back() < 0) throw InputError("'{}' is not a number of bytes", cell);
  }
  sent.resize(ranks);
  return sent;
}

using Kind = sim::MemoryOperation::Kind;

class TrafficMeter final : public CallObserver, public sim::Observer {
 public:
  explicit TrafficMeter(int ranks) : traffic(ranks, std::vector<double>(ranks)), inside_(ranks) {}

  sim::Observer* observer() override { return this; }
  void entering(Comm& comm, int /*call*/) override { inside_[comm.rank()] = true; }
  void leaving(Comm& comm, int /*call*/) override { inside_[comm.rank()] = false; }

  Duration performed(const sim::MemoryOperation& operation) override {
    const auto [rank, kind, order, allocation, offset, bytes, label] = operation;
    if (kind == Kind::free) writers_.erase(allocation);
    if (bytes == 0) return {};
    IntervalMap<int>& writers = writers_.try_emplace(allocation, SIZE_MAX, nobody).first->second;
    // An access to a word counts as a whole cache line.
    const std::size_t weight = operation.is_on_word() ? line_bytes / sizeof(Word) : 1;
    const bool writes = kind == Kind::write || kind == Kind::store || kind == Kind::update;
    writers.update(offset, offset + bytes,
                   [&, reader = rank](int& writer, std::size_t begin, std::size_t end) {
                     // Writes count too, since overwriting another rank's data moves its lines as a
                     // read does.
                     if (inside_[reader] && writer != nobody && writer != reader) {
                       traffic[writer][reader] += static_cast<double>((end - begin) * weight);
                     }
                     if (writes) writer = reader;
                   });
    return {};
  }

  TrafficMatrix traffic;

 private:
  static constexpr int nobody = -1;

  std::vector<bool> inside_;
  std::unordered_map<std::uintptr_t, IntervalMap<int>> writers_;
};

}  // namespace

TrafficMatrix traffic_of(ResolvedCase resolved) {
  resolved = quick_case(std::move(resolved));
  resolved.asked.benchmark.iterations = 1;
  TrafficMeter meter(resolved.asked.ranks);
  measure(resolved, &meter);
  return std::move(meter.traffic);
}

TrafficMatrix read_traffic(const std::filesystem::path& path) {
  const std::string source = path.string();
  const std::string text = read_text_file(path, max_matrix_file_bytes);
  const CsvMatrix csv = matrix_in(text, source, max_placed_ranks);
  if (csv.is_too_large) {
    throw InputError("{} is past the limit of {} ranks", source, max_placed_ranks);
  }
  if (csv.rows.size() < 2) {
    throw InputError("{} has no matrix: a row of bytes for each sender", source);
  }
  TrafficMatrix matrix;
  for (const CsvRow& row : csv.rows) {
    matrix.push_back(blaming(row.start.origin(),
                             [&] { return bytes_in(row, csv.rows.size(), csv.number_format); }));
  }
  return matrix;
}

}  // namespace shmsim
