#include "shmsim/trace/recording/miss_counter.hpp"

#include <algorithm>

#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shmsim/base/units.hpp"

namespace shmsim::recording {
namespace {

constexpr double counter_tolerance = 0.25;

/// Where this does nothing, no counter passes its trial.
void flush_from_caches([[maybe_unused]] std::span<const std::byte> bytes) {
#if defined(__x86_64__)
  for (std::size_t at = 0; at < bytes.size(); at += line_bytes) __builtin_ia32_clflush(&bytes[at]);
  __builtin_ia32_mfence();
#elif defined(__aarch64__)
  for (std::size_t at = 0; at < bytes.size(); at += line_bytes) {
    asm volatile("dc civac, %0" : : "r"(&bytes[at]) : "memory");
  }
  asm volatile("dsb sy" : : : "memory");
#endif
}

void read_each_line(std::span<const volatile std::byte> bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += line_bytes) {
    [[maybe_unused]] const std::byte value = bytes[at];
  }
}

}  // namespace

std::optional<MissCounter> MissCounter::open() {
  // A seccomp filter may kill the caller of perf_event_open.
  if (prctl(PR_GET_SECCOMP) != 0) return std::nullopt;
  constexpr std::uint64_t read_misses = PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8 |
                                        PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
  using Choice = std::pair<std::uint32_t, std::uint64_t>;
  for (const auto& [type, config] : {Choice(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES),
                                     Choice(PERF_TYPE_HW_CACHE, read_misses)}) {
    std::optional<MissCounter> counter = open(type, config);
    if (counter && counter->counts_memory_traffic()) return counter;
  }
  return std::nullopt;
}

std::optional<MissCounter> MissCounter::open(std::uint32_t type, std::uint64_t config) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = type;
  event.config = config;
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.inherit = 1;
  event.exclude_kernel = 1;  // An ordinary user may count no more.
  event.exclude_hv = 1;
  Descriptor opened(static_cast<int>(
      syscall(SYS_perf_event_open, &event, /*pid=*/0, /*cpu=*/-1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!opened) return std::nullopt;
  return MissCounter(std::move(opened));
}

std::uint64_t MissCounter::cache_bytes() {
  return std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L);
}

std::optional<std::uint64_t> MissCounter::lap() {
  Values now;
  if (read(event_.number(), &now, sizeof now) != sizeof now) return std::nullopt;
  const Values before = std::exchange(last_, now);
  const auto enabled = static_cast<double>(now.enabled_ns - before.enabled_ns);
  const auto running = static_cast<double>(now.running_ns - before.running_ns);
  if (2 * running <= enabled) return std::nullopt;
  const auto bytes = static_cast<double>((now.count - before.count) * line_bytes);
  return static_cast<std::uint64_t>(bytes * (enabled / running));
}

bool MissCounter::counts_memory_traffic() {
  const auto l2_bytes = static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L));
  const std::vector buffer(std::max(2 * l2_bytes, 2 * mib), std::byte{1});
  const auto counts = [&](double share) {
    lap();
    read_each_line(buffer);
    const std::optional<std::uint64_t> bytes = lap();
    return bytes && std::abs(static_cast<double>(*bytes) / static_cast<double>(buffer.size()) -
                             share) < counter_tolerance;
  };
  flush_from_caches(buffer);
  if (!counts(1)) return false;
  read_each_line(buffer);
  return counts(0);
}

}  // namespace shmsim::recording
