// The preconditions of algorithms. If one does not hold, it refuses the call and names a fall-back.
#pragma once

#include <optional>
#include <string_view>

#include "shmsim/algorithms/comm/tree.hpp"
#include "shmsim/algorithms/registry.hpp"

namespace shmsim::collectives {

using MaybeRefusal = std::optional<Refusal>;

/// `reason` completes a sentence that starts with the algorithm's name.
inline MaybeRefusal unless(bool holds, std::string_view reason, std::string_view fallback) {
  return holds ? MaybeRefusal() : Refusal{reason, fallback};
}

inline MaybeRefusal unless_commutative(const Shape& shape, std::string_view fallback) {
  return unless(shape.commutative, "needs a commutative operation", fallback);
}

inline MaybeRefusal unless_blocks_equal(const Shape& shape, std::string_view fallback) {
  return unless(!shape.blocks_vary, "needs blocks of one size", fallback);
}

inline MaybeRefusal unless_root_is_first(const Shape& shape, std::string_view fallback) {
  return unless(shape.root_is_first, "needs rank 0 as the root", fallback);
}

inline MaybeRefusal unless_element_each(const Shape& shape, int ranks, std::string_view fallback) {
  return unless(shape.elements() >= static_cast<std::size_t>(ranks),
                "needs an element for each rank that takes a part of the vector", fallback);
}

inline MaybeRefusal unless_power_of_two(const Shape& shape, std::string_view fallback) {
  return unless(power_of_two_in(shape.ranks) == shape.ranks,
                "needs a number of ranks that is a power of two", fallback);
}

inline MaybeRefusal unless_two_ranks(const Shape& shape, const Arguments& /*arguments*/) {
  return unless(shape.ranks <= 2, "takes no more than 2 ranks", {});
}

/// The first refusal, if there is any.
inline MaybeRefusal first_of(MaybeRefusal first, MaybeRefusal second) {
  return first ? first : second;
}

/// For an algorithm with one precondition: `falls_back_to("linear", unless_commutative)`.
inline auto falls_back_to(std::string_view fallback,
                          MaybeRefusal (*unless_met)(const Shape&, std::string_view)) {
  return [=](const Shape& shape, const Arguments&) { return unless_met(shape, fallback); };
}

/// What Rabenseifner's algorithms need. MPICH's family does not split a user's own operation.
inline MaybeRefusal unless_halvable(const Shape& shape, bool as_open_mpi,
                                    std::string_view fallback) {
  if (!as_open_mpi && !shape.built_in_reduction) {
    return Refusal{"needs a built-in operation", fallback};
  }
  return first_of(unless_commutative(shape, fallback),
                  unless_element_each(shape, power_of_two_in(shape.ranks), fallback));
}

}  // namespace shmsim::collectives
