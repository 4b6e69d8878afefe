#include "shmsim/sim/mapping.hpp"

#include <sys/mman.h>

#include "shmsim/base/errors.hpp"

namespace shmsim::sim {

void Unmap::operator()(std::byte* address) const {
  munmap(address, bytes);
}

Mapping map_zeroed(std::size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) {
    throw RunError("the simulation is out of memory: it could not reserve {} more bytes", bytes);
  }
  return {static_cast<std::byte*>(address), Unmap{bytes}};
}

}  // namespace shmsim::sim
