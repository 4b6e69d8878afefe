// Put, get and accumulate, each with its flush, as an ordinary MPI program:
//
//   peer put|get|accumulate allocate|allocate_shared BYTES:WARM_UP:ITERATIONS...
#include <cstring>
#include <string_view>

#include "peer_origin.hpp"

namespace {

class Access {
 public:
  Access(int bytes, char** arguments) : op_(arguments[0][0]), bytes_(bytes), buffer_(bytes) {
    const bool shared = std::string_view(arguments[1]) == "allocate_shared";
    void* memory = nullptr;
    (shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                                                          static_cast<void*>(&memory), &window_);
    std::memcpy(memory, buffer_.data(), bytes);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
  }
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access() {
    MPI_Win_unlock_all(window_);
    MPI_Win_free(&window_);
  }

  void operator()() const {
    const int floats = bytes_ / static_cast<int>(sizeof(float));
    if (op_ == 'p') {
      MPI_Put(buffer_.data(), bytes_, MPI_CHAR, 1, 0, bytes_, MPI_CHAR, window_);
    } else if (op_ == 'g') {
      MPI_Get(buffer_.data(), bytes_, MPI_CHAR, 1, 0, bytes_, MPI_CHAR, window_);
    } else {
      MPI_Accumulate(buffer_.data(), floats, MPI_FLOAT, 1, 0, floats, MPI_FLOAT, MPI_SUM, window_);
    }
    MPI_Win_flush(1, window_);
  }

 private:
  char op_;  // The operation's first letter, which is quick to compare.
  int bytes_;
  shmsim::peer::Source buffer_;
  MPI_Win window_ = MPI_WIN_NULL;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  shmsim::peer::measure_transfers<Access>(argc, argv);
  MPI_Finalize();
  return 0;
}
