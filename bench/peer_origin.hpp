// A one-sided benchmark in an MPI program: rank 0 transfers, and rank 1 waits in a barrier.
#pragma once

#include "peer.hpp"

namespace shmsim::peer {

/// `Transfer` is made from the size and the arguments, and each call of it is one transfer.
template <class Transfer>
class Origin {
 public:
  Origin(int bytes, char** arguments)
      : transfer_(bytes, arguments), transfers_per_call_(transfers_per_call(bytes)) {
    between_calls();
  }

  static double now() { return now_us(); }
  int operations_of_rank_0() const { return transfers_per_call_; }
  void call() {
    for (int left = is_origin_ ? transfers_per_call_ : 0; left > 0; --left) transfer_();
  }
  static void between_calls() { MPI_Barrier(MPI_COMM_WORLD); }

 private:
  Transfer transfer_;
  int transfers_per_call_;
  bool is_origin_ = world(MPI_Comm_rank) == 0;
};

template <class Transfer>
void measure_transfers(int argc, char** argv) {
  measure_all(std::span(argv, argc), [=](int bytes) { return Origin<Transfer>(bytes, argv + 1); });
}

/// Private memory with ones in it, so that its pages differ from the kernel's page of zeros.
class Source {
 public:
  explicit Source(int bytes) : memory_(allocate(bytes)) {
    std::uninitialized_fill_n(reinterpret_cast<float*>(data()), bytes / sizeof(float), 1.0F);
  }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { deallocate(memory_); }

  char* data() const { return memory_.data(); }

 private:
  std::span<char> memory_;
};

}  // namespace shmsim::peer
