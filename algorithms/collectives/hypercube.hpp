// The phases of algorithms that pair ranks whose numbers differ in one bit: folding to a power of
// two, recursive halving, and recursive doubling. After Thakur, Rabenseifner and Gropp,
// "Optimization of Collective Communication Operations in MPICH", 2005.
#pragma once

#include <utility>

#include "shmsim/algorithms/collectives/pieces.hpp"

namespace shmsim::collectives {

/// A reduction in progress: this rank's partial result, and a receive buffer of the same size.
class Partial {
 public:
  /// Which buffer gets `own op arrived`. MPI's operations overwrite their right operand, so Open
  /// MPI swaps the roles of the two buffers (`moves`).
  enum class Result : std::uint8_t { stays, moves };

  Partial(Comm& comm, const Call& call, Bytes own, Bytes arrived, Result result = Result::stays)
      : comm_(comm), call_(call), own_(own), arrived_(arrived), result_(result) {}

  Bytes own() const { return own_; }
  Bytes arrived() const { return arrived_; }
  Extent whole() const { return {0, own_.size()}; }

  /// Combines a part that has arrived from `peer`. Afterwards only that part of `own()` is valid.
  void absorb(Extent part, int peer) {
    const Bytes mine = part.of(own_);
    const Bytes theirs = part.of(arrived_);
    if (peer < comm_.rank()) {
      comm_.combine(mine, theirs, mine, call_);
    } else {
      comm_.combine(result_ == Result::moves ? theirs : mine, mine, theirs, call_);
      if (result_ == Result::moves) std::swap(own_, arrived_);
    }
  }

  /// Sends the part `given` to `peer`, and receives and combines the peer's data for `kept`.
  void trade(Extent given, Extent kept, int peer) {
    comm_.sendrecv(given.of(own_), peer, kept.of(arrived_), peer);
    absorb(kept, peer);
  }

 private:
  Comm& comm_;
  const Call& call_;
  Bytes own_;
  Bytes arrived_;
  Result result_;
};

/// Maps the ranks onto a hypercube whose size is the largest power of two up to P. If there are r
/// ranks too many, the first 2 r ranks form pairs, and one rank of each pair represents both.
class Cube {
 public:
  enum class Stays : std::uint8_t { even, odd };

  Cube(Comm& comm, Stays stays)
      : comm_(comm),
        size_(power_of_two_in(comm.size())),
        pairs_(comm.size() - size_),
        parity_(stays == Stays::odd ? 1 : 0) {}

  int size() const { return size_; }
  int corner_of(int rank) const { return rank < 2 * pairs_ ? rank / 2 : rank - pairs_; }
  int corner() const { return corner_of(comm_.rank()); }
  /// The lowest rank that a corner represents.
  int first_rank(int corner) const { return corner + std::min(corner, pairs_); }
  int rank_at(int corner) const { return first_rank(corner) + (corner < pairs_ ? parity_ : 0); }
  int peer(int distance) const { return rank_at(corner() ^ distance); }

  bool holds(int rank) const { return rank_at(corner_of(rank)) == rank; }
  bool holds_me() const { return holds(comm_.rank()); }
  bool paired() const { return comm_.rank() < 2 * pairs_; }
  int mate() const { return comm_.rank() ^ 1; }

  /// A corner's number with its bits in reverse.
  int mirrored(int corner) const {
    int image = 0;
    for (int bit = 1; bit < size_; bit *= 2) image = 2 * image + ((corner & bit) != 0 ? 1 : 0);
    return image;
  }

  /// In each pair, the rank outside the hypercube sends its whole vector to its partner.
  void fold(Partial& partial) const {
    if (!paired()) return;
    if (holds_me()) {
      comm_.recv(partial.arrived(), mate());
      partial.absorb(partial.whole(), mate());
    } else {
      comm_.send(partial.own(), mate());
    }
  }

  /// The ranks of a pair reduce one half each. The one outside the hypercube then sends its half to
  /// its partner.
  void fold_by_halves(Partial& partial, Extent lower, Extent upper) const {
    if (!paired()) return;
    if (holds_me()) {
      partial.trade(upper, lower, mate());
      comm_.recv(upper.of(partial.own()), mate());
    } else {
      partial.trade(lower, upper, mate());
      comm_.send(upper.of(partial.own()), mate());
    }
  }

  /// In each pair, the rank outside the hypercube receives the result from its partner.
  void unfold(ConstBytes result, Bytes buffer) const {
    if (!paired()) return;
    if (holds_me()) {
      comm_.send(result, mate());
    } else {
      comm_.recv(buffer, mate());
    }
  }

 private:
  Comm& comm_;
  int size_;
  int pairs_;
  int parity_;
};

/// A vector that is cut into `count` pieces, a power of two, by repeated halving. If a length is
/// odd, the upper half gets the extra element.
struct Bisection {
  std::size_t elements;
  std::size_t element_bytes;
  int count;

  std::size_t offset(int piece) const {
    if (piece == count) return elements * element_bytes;
    std::size_t first = 0;
    std::size_t length = elements;
    for (int half = count / 2; half > 0; half /= 2) {
      const bool upper = (piece & half) != 0;
      first += upper ? length / 2 : 0;
      length = upper ? length - length / 2 : length / 2;
    }
    return first * element_bytes;
  }
};

/// The part of the vector that is left to a corner after the halving step at `distance`. After the
/// last step it is piece number `mirrored(corner)`.
Extent share(const Cube& cube, const Cutting auto& cut, int corner, int distance) {
  const int first = cube.mirrored(corner % (2 * distance));
  return joined(cut, {first, first + cube.size() / (2 * distance)});
}

/// Reduce-scatter among the corners, in rank order: the vector halves while the distance doubles.
void halve(const Cube& cube, const Cutting auto& cut, Partial& partial) {
  for (int distance = 1; distance < cube.size(); distance *= 2) {
    partial.trade(share(cube, cut, cube.corner() ^ distance, distance),
                  share(cube, cut, cube.corner(), distance), cube.peer(distance));
  }
}

/// The first phase of Rabenseifner's reductions, in Open MPI's or MPICH's variant: folding, and
/// then recursive halving. `finish(cut)` then runs on every rank.
template <class Finish>
void fold_and_halve(const Cube& cube, const Call& call, Partial& partial, bool as_open_mpi,
                    Finish finish) {
  const auto go_on = [&](const Cutting auto& cut) {
    if (cube.holds_me()) halve(cube, cut, partial);
    finish(cut);
  };
  const std::size_t element = call.element_bytes();
  const std::size_t elements = call.in.size() / element;
  if (as_open_mpi) {
    const Bisection halves{elements, element, 2};
    cube.fold_by_halves(partial, joined(halves, {0, 1}), joined(halves, {1, 2}));
    go_on(Bisection{elements, element, cube.size()});
  } else {
    cube.fold(partial);
    go_on(Pieces::even(call.in.size(), element, cube.size()));
  }
}

/// The aligned group of `distance` relative ranks that contains `relative`, clipped to `size`.
inline RankRange group_of(int relative, int distance, int size) {
  const int first = relative - relative % distance;
  return {std::min(first, size), std::min(first + distance, size)};
}

/// One step of recursive doubling on any number of ranks: two groups of `distance` ranks exchange
/// their data. If the upper group is incomplete, some ranks of the lower group have no partner. The
/// others then forward the received data to them down a binomial tree.
inline void swap_with_group(Comm& comm, Rooted at, int distance, ConstBytes data, Bytes buffer) {
  const int self = at.relative();
  if (const int peer = self ^ distance; peer < at.size) {
    comm.sendrecv(data, at.absolute(peer), buffer, at.absolute(peer));
  }
  const int served = group_of(self ^ distance, distance, at.size).size();
  if (served == 0 || served == distance) return;
  for (int hop = distance / 2; hop > 0; hop /= 2) {
    const int lower = self % hop;
    if (lower >= served || lower + hop < served) continue;
    if ((self & hop) == 0) {
      comm.send(buffer, at.absolute(self + hop));
    } else {
      comm.recv(buffer, at.absolute(self - hop));
    }
  }
}

/// Allgather by recursive doubling. Each rank starts with the piece of its relative rank.
void doubling_allgather(Comm& comm, Rooted at, Bytes data, const Cutting auto& cut) {
  for (int distance = 1; distance < at.size; distance *= 2) {
    const auto held_by = [&](int relative) {
      return joined(cut, group_of(relative, distance, at.size)).of(data);
    };
    swap_with_group(comm, at, distance, held_by(at.relative()), held_by(at.relative() ^ distance));
  }
}

}  // namespace shmsim::collectives
