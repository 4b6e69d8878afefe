#include <linux/perf_event.h>
#include <unistd.h>

#include "mpi_job.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/miss_counter.hpp"
#include "shmsim/trace/recording/spot_sampler.hpp"

namespace shmsim::test {
namespace {

constexpr double bytes_of_20_sweeps = 20.0 * 96 * mib;

/// The totals of a replay of one of the kernels, which ran on one rank.
std::optional<nlohmann::json> replay_of_kernel(const std::string& name,
                                               const std::string& environment = "") {
  need_otf2();
  const auto ending = mpi_shell("openmpi", fmt::format(R"(
{} "$shmsim" record -o run -- $mpirun -np 1 "$kernels" {} >&2
"$shmsim" replay run --machine epyc-7h12 --format json)",
                                                       environment, name));
  if (!ending) return std::nullopt;
  INFO(ending->err);
  REQUIRE(ending->status == 0);
  CHECK_THAT(ending->err, Catch::Contains(environment.empty() ? "a rank's computation moves"
                                                              : "was not recorded; --traffic"));
  return nlohmann::json::parse(ending->out).at(0);
}

/// Samples scatter on a busy host, so this takes the median of five recordings.
std::optional<nlohmann::json> typical_replay_of_kernel(const std::string& name) {
  std::vector<nlohmann::json> rows;
  while (rows.size() < 5) {
    const auto row = replay_of_kernel(name);
    if (!row) return std::nullopt;
    rows.push_back(*row);
  }
  std::ranges::sort(rows, {}, [](const auto& row) { return row.at("recorded_moved_bytes"); });
  return rows[rows.size() / 2];
}

TEST_CASE("the recorded traffic of a triad is within 30% of what its arrays hold") {
  const std::string name = GENERATE("triad", "huge_pages", "alternating", "threads");
  CAPTURE(name);
  const auto row = typical_replay_of_kernel(name);
  if (!row) return;
  CHECK(row->at("recorded_moved_bytes").get<double>() == Approx(bytes_of_20_sweeps).epsilon(0.3));
  CHECK(row->at("recorded_touched_bytes").get<double>() == Approx(96.0 * mib).epsilon(0.3));
}

TEST_CASE("the sweeps within a stretch, and the pieces of a sweep, add up") {
  const auto [name, sweeps] = GENERATE(table<std::string, double>({{"sweeps", 8}, {"pieces", 1}}));
  CAPTURE(name);
  const auto row = typical_replay_of_kernel(name);
  if (!row) return;
  const double share =
      row->at("recorded_moved_bytes").get<double>() / (sweeps * bytes_of_20_sweeps);
  CHECK(share > 0.4);
  CHECK(share < 2.5);
}

TEST_CASE("a kernel that stays in L2 has next to no traffic") {
  if (const auto row = replay_of_kernel("in_l2")) {
    CHECK(row->at("recorded_moved_bytes") < bytes_of_20_sweeps / 100);
    CHECK(row->at("stalled_s") == 0);
  }
}

TEST_CASE("the measuring of traffic can be turned off") {
  if (const auto row = replay_of_kernel("triad", "SHMSIM_TRAFFIC=0")) {
    CHECK(row->at("recorded_moved_bytes") == 0);
  }
}

TEST_CASE("pages that stay in the TLB are counted each time") {
  constexpr std::size_t bytes = 4 * mib;
  const Mapping data = map_zeroed(bytes);
  recording::ReferencedPages pages;
  for (int round = 0; round < 4; ++round) {
    const auto epoch = pages.clear();
    const auto before = pages.read(epoch).value().referenced_bytes;
    for (std::size_t at = 0; at < bytes; at += page_bytes) data.get()[at] = std::byte{1};
    CHECK(pages.read(epoch).value().referenced_bytes - before > bytes / 2);
    CHECK_FALSE(pages.read(epoch - 1));
  }
}

TEST_CASE("the sampler's thread takes no signal, and stops at once") {
  recording::ReferencedPages pages;
  recording::SpotSampler sampler(pages, [](auto& times) { times.clear(); });
  // Any thread that did not block this signal would take it, and that would end the process.
  const BlockedSignals awaited({SIGUSR2});
  kill(getpid(), SIGUSR2);
  sampler.begin_stretch({}, std::chrono::milliseconds(10));
  CHECK(usleep(40'000) == 0);
  CHECK(sigwaitinfo(&awaited.set(), nullptr) == SIGUSR2);
  sampler.stop();
  CHECK(pages.epoch() == 0);  // A rank that sleeps is not sampled.
}

// A software event stands in for the hardware's, which most virtual machines lack.
TEST_CASE("a counter gives its counts as lines, and is refused unless it counts misses") {
  auto faults = recording::MissCounter::open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
  if (!faults) return skip("perf_event_open");
  const auto page = static_cast<std::size_t>(getpagesize());
  const Mapping data = map_zeroed(1000 * page);
  faults->lap();
  std::jthread([&] { std::fill_n(data.get(), 1000 * page, std::byte{1}); }).join();
  CHECK(static_cast<double>(faults->lap().value()) == Approx(1000 * line_bytes).epsilon(0.2));
  CHECK_FALSE(faults->counts_memory_traffic());
}

}  // namespace
}  // namespace shmsim::test
