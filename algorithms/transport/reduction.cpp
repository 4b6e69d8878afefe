#include "shmsim/algorithms/transport/reduction.hpp"

#include <cstring>
#include <functional>
#include <type_traits>

// The dynamic loader picks the clone with the widest vectors that the processor supports.
#ifdef __x86_64__
#define SHMSIM_FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("arch=x86-64-v4", "avx2", "default")]]
#else
#define SHMSIM_FOR_EACH_VECTOR_WIDTH
#endif

namespace shmsim {
namespace {

struct Operands {
  std::byte* out;
  const std::byte* left;
  const std::byte* right;
  std::size_t bytes;
};

/// Goes through memcpy because a queue may hold its payload at any alignment.
template <class Element, class Combine>
[[gnu::always_inline]] inline void for_each_element(Operands operands, Combine combine) {
  const std::size_t count = operands.bytes / sizeof(Element);
#pragma omp simd
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t at = index * sizeof(Element);
    Element left;
    Element right;
    std::memcpy(&left, operands.left + at, sizeof(Element));
    std::memcpy(&right, operands.right + at, sizeof(Element));
    const auto result = static_cast<Element>(combine(left, right));
    std::memcpy(operands.out + at, &result, sizeof(Element));
  }
}

/// Sums are taken in `Wrapping`, since signed overflow is undefined.
template <class Element, class Wrapping = Element>
[[gnu::always_inline]] inline void combine_as(Operator op, Operands operands) {
  switch (op) {
    case Operator::sum: for_each_element<Wrapping>(operands, std::plus<>{}); break;
    case Operator::min:
      for_each_element<Element>(operands, [](Element a, Element b) { return b < a ? b : a; });
      break;
    case Operator::max:
      for_each_element<Element>(operands, [](Element a, Element b) { return a < b ? b : a; });
      break;
  }
}

/// Takes the operands separately so that they are passed in registers, as a struct would not be.
SHMSIM_FOR_EACH_VECTOR_WIDTH void combine(Operator op, Type type, std::byte* out,
                                          const std::byte* left, const std::byte* right,
                                          std::size_t bytes) {
  const Operands operands{out, left, right, bytes};
  switch (type) {
    case Type::int8: combine_as<std::int8_t, std::uint8_t>(op, operands); break;
    case Type::int32: combine_as<std::int32_t, std::uint32_t>(op, operands); break;
    case Type::int64: combine_as<std::int64_t, std::uint64_t>(op, operands); break;
    case Type::float32: combine_as<float>(op, operands); break;
    case Type::float64: combine_as<double>(op, operands); break;
  }
}

}  // namespace

void Reduction::apply(Type type, std::byte* out, const std::byte* left, const std::byte* right,
                      std::size_t bytes) const {
  if (built_in()) {
    combine(operator_, type, out, left, right, bytes);
  } else {
    function_(out, left, right, bytes);
  }
}

}  // namespace shmsim
