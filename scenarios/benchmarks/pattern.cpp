#include "shmsim/scenarios/benchmarks/pattern.hpp"

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include <boost/container_hash/hash.hpp>

namespace shmsim {
namespace {

constexpr std::size_t period_elements = 1021;
/// Every period is a slice of one table, and starts at one of this many elements.
constexpr std::size_t windows = 8191;

template <class Element>
ConstBytes table_of() {
  static const std::vector<Element> table = [] {
    std::mt19937_64 random;
    std::vector<Element> values(windows + period_elements);
    std::ranges::generate(values, [&] {
      if constexpr (std::is_integral_v<Element>) return static_cast<Element>(random());
      // The sum of 4096 ranks stays below 2^24, up to which a float is exact.
      return static_cast<Element>(static_cast<int>(random() % 8001) - 4000);
    });
    return values;
  }();
  return std::as_bytes(std::span(table));
}

ConstBytes table_of(Type type) {
  switch (type) {
    case Type::float32: return table_of<float>();
    case Type::float64: return table_of<double>();
    default: return table_of<std::uint64_t>();
  }
}

}  // namespace

ConstBytes period_of(Type type, int from, int to, std::uint32_t seed) {
  std::size_t hash = seed;
  boost::hash_combine(hash, from);
  boost::hash_combine(hash, to);
  return table_of(type).subspan(hash % windows * size_of(type), period_elements * size_of(type));
}

void tile(Bytes to, ConstBytes period, std::size_t skipped) {
  for (ConstBytes rest = period.subspan(skipped % period.size()); !to.empty(); rest = period) {
    const std::size_t count = std::min(to.size(), rest.size());
    std::memcpy(to.data(), rest.data(), count);
    to = to.subspan(count);
  }
}

}  // namespace shmsim
