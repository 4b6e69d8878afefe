// The probes of single cache lines.
#pragma once

#include <array>

#include "shmsim/tools/calibrate/probes/context.hpp"
#include "shmsim/tools/calibrate/probes/probe.hpp"

namespace shmsim {

template <Transport T>
class LineProber {
 public:
  LineProber(ProbeContext<T>& context, int trials)
      : context_(context),
        transport_(context.transport),
        rank_(transport_.rank()),
        trials_(trials),
        block_(transport_, context.all, block_bytes, Home::with(transport_.size() - 1),
               "probed lines") {}

  /// Nanoseconds for one operation, on rank 0.
  double run(const LineProbe& probe) {
    using enum LineProbe::Kind;
    const auto load_and_store = [&](Word* word) {
      transport_.store(word + 1, transport_.load(word, relaxed), relaxed);
    };
    switch (probe.kind) {
      case hit: return alone(load_and_store) / 2;
      case atomic: return alone([&](Word* word) { transport_.fetch_add(word, 1, acq_rel); });
      case poll: return scan();
      case load_from_peer: return chase<1>([&] { dirty_on_rank_1(1); });
      case load_burst: return chase<burst_lines>([&] { dirty_on_rank_1(burst_lines); });
      case load_from_memory: return chase<1>([&] { evict(); });
      case load_ahead: return chase_with_neighbour(2);
      case store_burst: return overwrite(/*fences_each=*/false);
      case store_fenced: return overwrite(/*fences_each=*/true);
      case relay: return pass_token(probe.ring_ranks, probe.ring_ranks);
      case bounce: return pass_token(probe.ring_ranks, 1);
      case fan_out: return call_and_answer(/*by_counter=*/false);
      case fan_in: break;
    }
    return call_and_answer(/*by_counter=*/true);
  }

 private:
  static constexpr int pages = 32;
  static constexpr std::size_t block_bytes = pages * page_bytes;
  static constexpr std::size_t burst_lines = 4;
  static constexpr int locations_in_page = page_bytes / (burst_lines * line_bytes);
  static constexpr int laps = 16;

  /// The address of the probed location `index`. A line's latency depends on its address, so probes
  /// use many. Consecutive locations are on different pages and at different offsets, which defeats
  /// the prefetchers.
  std::byte* location(int index) const {
    const int within = (index * 5 + index / pages) % locations_in_page;
    return block_.data() + (index * 13 % pages) * page_bytes + within * burst_lines * line_bytes;
  }
  Word* word(int index, std::size_t line = 0) const {
    return word_at(location(index) + line * line_bytes);
  }

  /// Times `work` on rank 0, and returns the nanoseconds per operation.
  template <class Prepare, class Work>
  double on_rank_0(int operations, Prepare prepare, Work work) {
    return context_.time(trials_, rank_ == 0, prepare, work) / operations;
  }

  template <class Access>
  double alone(Access access) {
    constexpr int rounds = 256;
    constexpr int words = 8;
    Word* const first = word(0);
    const auto work = [&] {
      for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 8
        for (int at = 0; at < words; ++at) access(first + 2 * at);
      }
    };
    return on_rank_0(rounds * words, [] {}, work);
  }

  double scan() {
    constexpr int scans = 32;
    typename T::Poller poller(transport_, pages);
    for (int key = 0; key < pages; ++key) poller.watch(key, word(key), 0);
    const auto work = [&] {
      for (int left = scans; left > 0; --left) poller.poll();
    };
    return on_rank_0(scans * pages, [] {}, work);
  }

  void dirty_on_rank_1(std::size_t lines) {
    if (rank_ != 1) return;
    for (int index = 0; index < pages; ++index) {
      for (std::size_t line = 0; line < lines; ++line) {
        transport_.store(word(index, line), 0, relaxed);
      }
    }
  }

  void evict() {
    if (rank_ != 0) return;
    const std::vector<std::byte> zeros(block_bytes);
    transport_.copy(block_.data(), zeros, Stores::streaming);
  }

  /// A pointer chase. Each address depends on the previous value read, which is zero, so that no
  /// two reads overlap.
  template <std::size_t lines, class Prepare>
  double chase(Prepare prepare) {
    constexpr std::size_t words_in_line = line_bytes / sizeof(Word);
    using Burst = std::array<std::uint64_t, (lines - 1) * words_in_line + 1>;
    return on_rank_0(pages, prepare, [&] {
      std::uint64_t zero = 0;
      for (int index = 0; index < pages; ++index) {
        const auto burst = shmsim::read<Burst>(transport_, location(index) + zero);
        for (std::size_t line = 0; line < lines; ++line) zero += burst[line * words_in_line];
      }
      last_read_ = zero;
    });
  }

  /// The second read of each pair depends on the first, so only a prefetcher can shorten it.
  double chase_with_neighbour(std::size_t line) {
    return on_rank_0(
        pages, [&] { dirty_on_rank_1(burst_lines); },
        [&] {
          std::uint64_t zero = 0;
          for (int index = 0; index < pages; ++index) {
            zero = transport_.load(word(index) + zero, relaxed);
            zero = transport_.load(word(index, line) + zero, relaxed);
          }
          last_read_ = zero;
        });
  }

  /// Times stores to each probed location, after rank 1 has read them.
  double overwrite(bool fences_each) {
    const auto read_on_rank_1 = [&] {
      if (rank_ != 1) return;
      for (int index = 0; index < pages; ++index) transport_.load(word(index), acquire);
    };
    return on_rank_0(pages, read_on_rank_1, [&] {
      for (int index = 0; index < pages; ++index) {
        transport_.store(word(index), 0, relaxed);
        if (fences_each) transport_.fence(seq_cst);
      }
      transport_.fence(seq_cst);
    });
  }

  /// Each trial uses different lines. `lap(first line, count)` runs once to warm them, and is then
  /// timed.
  template <class Lap>
  double time_laps(int lines, bool takes_part, Lap lap) {
    std::uint64_t count = 0;
    return median_of(trials_, [&](int trial) {
      context_.barrier();
      if (!takes_part) return 0.0;
      lap(trial * lines, ++count);
      const double ns = context_.stopwatch.ns_of([&] {
        for (int left = laps; left > 0; --left) lap(trial * lines, ++count);
      });
      return rank_ == 0 ? ns / laps : 0;
    });
  }

  double pass_token(int ring_ranks, int lines) {
    const auto lap = [&](int first, std::uint64_t count) {
      // Hop numbers increase across laps: a lap's last hop is below the next lap's first.
      const std::uint64_t hop = 2 * count * ring_ranks + rank_;
      Word* const own = word(first + rank_ % lines);
      if (rank_ != 0) wait_for_count(transport_, own, hop);
      transport_.store(word(first + (rank_ + 1) % lines), hop + 1, release);
      if (rank_ == 0) wait_for_count(transport_, own, hop + ring_ranks);
    };
    return time_laps(lines, rank_ < ring_ranks, lap) / ring_ranks;
  }

  double call_and_answer(bool by_counter) {
    const int others = transport_.size() - 1;
    Word* const counter = word(pages * locations_in_page - 1);
    return time_laps(transport_.size(), true, [&](int first, std::uint64_t count) {
      const auto own = [&](int rank) {
        return word((first + rank) % (pages * locations_in_page - 1));
      };
      if (rank_ == 0) {
        transport_.store(own(0), count, release);
        if (by_counter) {
          wait_for_count(transport_, counter, count * others);
        } else {
          for (int rank = 1; rank <= others; ++rank) wait_for_count(transport_, own(rank), count);
        }
        return;
      }
      wait_for_count(transport_, own(0), count);
      if (by_counter) {
        transport_.fetch_add(counter, 1, acq_rel);
      } else {
        transport_.store(own(rank_), count, release);
      }
    });
  }

  ProbeContext<T>& context_;
  T& transport_;
  int rank_;
  int trials_;
  SharedBlock<T> block_;
  volatile std::uint64_t last_read_ = 0;  // Keeps the compiler from dropping the reads.
};

}  // namespace shmsim
