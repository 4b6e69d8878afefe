// Random numbers that are the same on every rank and with every standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>

namespace random_calls {

/// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// An independent stream for these keys. It leaves this stream as it is, so any rank can compute
  /// what another has drawn.
  template <class... Keys>
  Random fork(Keys... keys) const {
    Random forked = *this;
    ((forked = Random(forked.bits() + static_cast<std::uint64_t>(keys))), ...);
    return Random(forked.bits());
  }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  int below(std::integral auto limit) { return static_cast<int>(bits() % limit); }
  bool one_in(int cases) { return below(cases) == 0; }

  /// From 1 to `most`, with every octave equally likely.
  int log_uniform(int most) { return static_cast<int>(std::pow(most + 1.0, below(4096) / 4096.0)); }

  template <class Range>
  auto pick(const Range& choices) {
    return *std::next(std::begin(choices), below(std::size(choices)));
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

 private:
  std::uint64_t state_;
};

}  // namespace random_calls
