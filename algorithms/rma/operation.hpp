// The arguments of a one-sided operation.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "shmsim/algorithms/transport/memory.hpp"
#include "shmsim/algorithms/transport/reduction.hpp"

namespace shmsim::rma {

/// A rank of the window's communicator, and a byte offset in that rank's memory.
struct Target {
  int rank = 0;
  std::size_t offset = 0;
};

/// How an accumulate combines an element with its operand. The first three match `Operator`.
enum class Update : std::uint8_t { sum, min, max, bit_xor, replace, no_op };

constexpr Update update_of(Operator op) {
  return static_cast<Update>(op);
}

inline void exclusive_or(std::byte* out, const std::byte* left, const std::byte* right,
                         std::size_t bytes) {
  std::transform(left, left + bytes, right, out, std::bit_xor());
}

/// For an update that combines: neither `replace` nor `no_op`.
constexpr Reduction reduction_of(Update update) {
  if (update == Update::bit_xor) return {exclusive_or, /*commutative=*/true};
  return static_cast<Operator>(update);
}

enum class Lock : std::uint8_t { shared, exclusive };

/// The derived datatypes of origin and target, as the offsets of equal-sized segments. The offsets
/// are relative to the origin's buffers and to the target's offset.
struct Segments {
  std::size_t bytes = 0;
  std::vector<std::size_t> at_origin;
  std::vector<std::size_t> at_target;

  std::size_t count() const { return at_target.size(); }
};

struct Operation {
  enum class Kind : std::uint8_t { put, get, accumulate };

  Kind kind = Kind::put;
  Update update = Update::replace;
  Type type = Type::int8;
  Target target;
  ConstBytes data;  ///< Empty if nothing goes to the target.
  Bytes result;     ///< Empty if nothing comes back.
  /// Null if both ends are contiguous.
  const Segments* segments = nullptr;
  /// For compare-and-swap: an accumulate of one word happens only if the word has this value.
  std::optional<std::uint64_t> expected;

  std::size_t bytes() const {
    if (segments != nullptr) return segments->count() * segments->bytes;
    return data.empty() ? result.size() : data.size();
  }

  /// The contiguous operation on a part of this one's buffers.
  Operation part(std::size_t at_origin, std::size_t at_target, std::size_t length) const {
    Operation piece = *this;
    piece.segments = nullptr;
    piece.target.offset += at_target;
    if (!data.empty()) piece.data = data.subspan(at_origin, length);
    if (!result.empty()) piece.result = result.subspan(at_origin, length);
    return piece;
  }

  template <class Visit>
  void for_each_segment(Visit visit) const {
    if (segments == nullptr) return visit(*this);
    for (std::size_t index = 0; index < segments->count(); ++index) {
      visit(part(segments->at_origin[index], segments->at_target[index], segments->bytes));
    }
  }
};

}  // namespace shmsim::rma
