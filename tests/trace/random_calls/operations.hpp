// Reduction operations, computed locally, and operands for which their results are exact.
#pragma once

#include "elements.hpp"

namespace random_calls {

/// A block's elements repeat these values. Their number is prime, so a misplaced segment shows.
using Values = std::vector<Value>;

/// For a block of `length` elements that is only moved.
Values draw_values(const Element& element, int length, Random random);

class Operation {
 public:
  // clang-format off
  enum class Kind {
    sum, prod, min, max, land, lor, lxor, band, bor, bxor, minloc, maxloc,
    user_commutative, user_noncommutative,
  };
  // clang-format on

  /// A predefined operation with a type that has it, or a user's operation.
  static Operation draw(Random& random, bool noncommutative);

  const Element& element() const { return *element_; }
  bool is_predefined() const { return kind_ < Kind::user_commutative; }
  bool commutes() const { return kind_ != Kind::user_noncommutative; }
  MPI_Op handle() const;
  std::string name() const;

  /// What `rank` of `ranks` contributes to a vector of `length` elements.
  Values draw_operand(int length, int rank, int ranks, Random random) const;
  /// Sets `left` to `left op right`.
  void accumulate(Values& left, const Values& right) const;

 private:
  Operation(Kind kind, const Element& element) : kind_(kind), element_(&element) {}
  Value draw_value(bool may_grow, int ranks, Random& random) const;
  Value combine(Value a, Value b) const;

  Kind kind_;
  const Element* element_;
};

}  // namespace random_calls
