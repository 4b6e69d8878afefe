#include "shmsim/base/mapping.hpp"

#include <sys/mman.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {

void Unmap::operator()(std::byte* address) const {
  if (bytes == 0) return delete[] address;
  munmap(address, bytes);
}

Mapping allocate_zeroed(std::size_t bytes) {
  constexpr std::size_t largest_on_heap = 16 * kib;
  return bytes <= largest_on_heap ? Mapping(new std::byte[bytes](), Unmap{}) : map_zeroed(bytes);
}

Mapping map_zeroed(std::size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) {
    throw RunError("the simulation is out of memory: it could not reserve {} more bytes", bytes);
  }
  // Touching one huge page would make eight whole stacks resident, or the unused cells of many
  // ranks.
  madvise(address, bytes, MADV_NOHUGEPAGE);
  return {static_cast<std::byte*>(address), Unmap{bytes}};
}

}  // namespace shmsim
