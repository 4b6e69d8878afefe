// A strided put and its fence through ARMCI-MPI, whose variables choose the method:
//
//   peer SEGMENT STRIDE BYTES:WARM_UP:ITERATIONS...
#include <array>
#include <cstring>
#include <string>

#include "peer_origin.hpp"

extern "C" {
#include <armci.h>
}

namespace {

class StridedPut {
 public:
  StridedPut(int bytes, char** arguments)
      : segment_(std::stoi(arguments[0])),
        stride_(std::stoi(arguments[1])),
        counts_{segment_, bytes / segment_},
        buffer_(bytes) {
    const int extent = counts_[1] * stride_;
    ARMCI_Malloc(bases_.data(), extent);
    std::memset(own(), 1, extent);
  }
  StridedPut(const StridedPut&) = delete;
  StridedPut& operator=(const StridedPut&) = delete;
  ~StridedPut() { ARMCI_Free(own()); }

  void operator()() {
    ARMCI_PutS(buffer_.data(), &segment_, bases_[1], &stride_, counts_.data(), 1, 1);
    ARMCI_Fence(1);
  }

 private:
  void* own() const { return bases_.at(shmsim::peer::world(MPI_Comm_rank)); }

  int segment_;
  int stride_;
  std::array<int, 2> counts_;
  shmsim::peer::Source buffer_;
  std::array<void*, 2> bases_{};
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ARMCI_Init();
  shmsim::peer::measure_transfers<StridedPut>(argc, argv);
  ARMCI_Finalize();
  MPI_Finalize();
  return 0;
}
