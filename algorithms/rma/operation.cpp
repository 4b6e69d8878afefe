#include "shmsim/algorithms/rma/operation.hpp"

#include <algorithm>
#include <functional>

namespace shmsim::rma {

Reduction reduction_of(Update update) {
  if (update != Update::bit_xor) return static_cast<Operator>(update);
  const auto exclusive_or = [](std::byte* out, const std::byte* left, const std::byte* right,
                               std::size_t bytes) {
    std::transform(left, left + bytes, right, out, std::bit_xor());
  };
  return {exclusive_or, /*commutative=*/true};
}

}  // namespace shmsim::rma
