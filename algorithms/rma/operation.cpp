#include "shmsim/algorithms/rma/operation.hpp"

#include <algorithm>
#include <functional>

namespace shmsim::rma {

void exclusive_or(std::byte* out, const std::byte* left, const std::byte* right,
                  std::size_t bytes) {
  std::transform(left, left + bytes, right, out, std::bit_xor());
}

}  // namespace shmsim::rma
