// Element types, and the operations that combine vectors of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace shmsim {

enum class Type : std::uint8_t { int8, int32, int64, float32, float64 };
inline constexpr std::array<std::string_view, 5> type_names{"int8", "int32", "int64", "float",
                                                            "double"};

constexpr std::size_t size_of(Type type) {
  return std::array<std::size_t, 5>{1, 4, 8, 4, 8}[static_cast<std::size_t>(type)];
}

enum class Operator : std::uint8_t { sum, min, max };
inline constexpr std::array<std::string_view, 3> operator_names{"sum", "min", "max"};

/// An associative operation: one of the three built in, or the user's own.
class Reduction {
 public:
  /// Sets out[i] = left[i] op right[i] over `bytes` bytes. `out` may be `left` or `right`.
  using Function = void (*)(std::byte* out, const std::byte* left, const std::byte* right,
                            std::size_t bytes);

  constexpr Reduction(Operator built_in = Operator::sum) : operator_(built_in) {}
  constexpr Reduction(Function function, bool commutative)
      : function_(function), commutative_(commutative) {}

  bool commutative() const { return commutative_; }
  bool built_in() const { return function_ == nullptr; }

  /// Performs the arithmetic directly, so the pointers must be dereferenceable. Integer sums wrap.
  void apply(Type type, std::byte* out, const std::byte* left, const std::byte* right,
             std::size_t bytes) const;

 private:
  Function function_ = nullptr;
  Operator operator_ = Operator::sum;
  bool commutative_ = true;
};

}  // namespace shmsim
