#include "shmsim/trace/recording/referenced_pages.hpp"

#include <charconv>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/trace/recording/cpu_timer.hpp"

namespace shmsim::recording {
namespace {

constexpr std::size_t decoy_bytes = 4 * mib;
/// A huge page counts whole, and each of a loop's few arrays begins and ends inside one.
constexpr std::uint64_t grazed_huge_bytes = 8 * mib;

/// The value of a line such as `Rss:   1732 kB`.
std::uint64_t bytes_in_field(std::string_view text, std::string_view name) {
  const std::size_t start = text.find(name);
  if (start == std::string_view::npos) return 0;
  const std::string_view value = trim(text.substr(start + name.size()));
  std::uint64_t count = 0;
  std::from_chars(value.data(), value.data() + value.size(), count);
  return count * kib;
}

}  // namespace

ReferencedPages::ReferencedPages()
    : clear_refs_(open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC)),
      smaps_rollup_(open("/proc/self/smaps_rollup", O_RDONLY | O_CLOEXEC)),
      decoy_(map_zeroed(decoy_bytes)) {
  if (!clear_refs_ || !smaps_rollup_) fail("sample the referenced pages");
  decoy_.get()[0] = decoy_.get()[decoy_bytes - 1] = std::byte{1};
}

ReferencedPages::Epoch ReferencedPages::clear() {
  const Nanoseconds began = read_clock(CLOCK_THREAD_CPUTIME_ID);
  const Epoch epoch = ++epoch_;
  if (!write_all(clear_refs_.number(), "1")) ++epoch_;
  flush_tlbs();
  cost_ns_ += (read_clock(CLOCK_THREAD_CPUTIME_ID) - began).count();
  return epoch;
}

// The kernel clears the bits without a flush, and a page whose translation is in a TLB is not
// marked again. When the protection of a wide range changes, it flushes all of the process's
// translations.
void ReferencedPages::flush_tlbs() {
  mprotect(decoy_.get(), decoy_bytes, PROT_READ);
  mprotect(decoy_.get(), decoy_bytes, PROT_READ | PROT_WRITE);
}

std::optional<ReferencedPages::Reading> ReferencedPages::read(Epoch epoch) {
  if (epoch != epoch_) return std::nullopt;
  const Nanoseconds began = read_clock(CLOCK_THREAD_CPUTIME_ID);
  std::array<char, 4 * kib> buffer{};
  const ssize_t length = pread(smaps_rollup_.number(), buffer.data(), buffer.size(), 0);
  cost_ns_ += (read_clock(CLOCK_THREAD_CPUTIME_ID) - began).count();
  if (length <= 0 || epoch != epoch_) return std::nullopt;

  const std::string_view text(buffer.data(), length);
  const std::uint64_t referenced = bytes_in_field(text, "\nReferenced:");
  // A running process references some page, so this kernel only pretends to count.
  if (referenced == 0) return std::nullopt;
  const std::uint64_t grazed =
      std::min({bytes_in_field(text, "\nAnonHugePages:"), grazed_huge_bytes, referenced});
  most_referenced_bytes_ = std::max(most_referenced_bytes_.load(), referenced);
  return Reading{referenced - grazed, bytes_in_field(text, "\nRss:")};
}

std::optional<std::uint64_t> ReferencedPages::working_set(Epoch epoch, std::uint64_t touched_bytes,
                                                          double windows) {
  const std::optional<Reading> reading = read(epoch);
  if (!reading) return std::nullopt;
  cost_ns_ += longest_delay(reading->referenced_bytes).count() / 2;
  // A rank that still finds new pages at half its first pace may be going through all that it has.
  const bool grows = static_cast<double>(reading->referenced_bytes) >=
                     static_cast<double>(touched_bytes) * std::max(2.0, windows / 2);
  return std::max(touched_bytes, grows ? reading->resident_bytes : reading->referenced_bytes);
}

// Under nested paging, setting the bit was seen to take from 30 to 900 ns.
Nanoseconds ReferencedPages::longest_delay(std::uint64_t bytes) {
  return std::chrono::microseconds(bytes / page_bytes);
}

}  // namespace shmsim::recording
