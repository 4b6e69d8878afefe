// Applications whose memory traffic is known. The argument names one.
#include <algorithm>
#include <string_view>
#include <thread>
#include <vector>

#include <mpi.h>
#include <sys/mman.h>

namespace {

constexpr int steps = 20;

/// Three arrays, of which a sweep reads two and writes the third.
class Triad {
 public:
  explicit Triad(std::size_t bytes, int advice = MADV_NOHUGEPAGE)
      : length_(bytes / 3 / sizeof(double)),
        values_(static_cast<double*>(
            mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    madvise(values_, bytes, advice);
    std::fill_n(values_, 3 * length_, 1.0);
  }

  /// Sweeps one of `parts` equal parts.
  [[gnu::noinline]] void sweep(std::size_t part = 0, std::size_t parts = 1) const {
    for (std::size_t at = length_ * part / parts; at < length_ * (part + 1) / parts; ++at) {
      values_[at] = values_[length_ + at] + 3 * values_[2 * length_ + at];
    }
    asm volatile("" : : : "memory");
  }

  void repeat(int sweeps) const {
    for (int count = 0; count < sweeps; ++count) sweep();
  }

 private:
  std::size_t length_;
  double* values_;
};

constexpr std::size_t large_bytes = 96 << 20;
constexpr std::size_t small_bytes = 192 << 10;

void allreduce() {
  double value = 1;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void each_step(auto work) {
  for (int step = 0; step < steps; ++step) {
    work();
    allreduce();
  }
}

/// The calling thread only waits for two others.
void in_threads(const Triad& triad) {
  const std::jthread first([&] { triad.sweep(0, 2); });
  const std::jthread second([&] { triad.sweep(1, 2); });
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view name = arguments[count - 1];
  const Triad large(large_bytes, name == "huge_pages" ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  const Triad small(small_bytes);
  MPI_Init(&count, &arguments);

  if (name == "triad" || name == "huge_pages") each_step([&] { large.sweep(); });
  if (name == "in_l2") each_step([&] { small.repeat(1000); });
  if (name == "sweeps") each_step([&] { large.repeat(8); });
  if (name == "threads") each_step([&] { in_threads(large); });
  if (name == "alternating") {
    each_step([&] {
      small.repeat(2000);
      MPI_Barrier(MPI_COMM_WORLD);
      large.sweep();
    });
  }
  if (name == "pieces") {
    each_step([&] {
      constexpr std::size_t pieces = 256;
      for (std::size_t piece = 0; piece < pieces; ++piece) {
        large.sweep(piece, pieces);
        allreduce();
      }
    });
  }
  MPI_Finalize();
}
