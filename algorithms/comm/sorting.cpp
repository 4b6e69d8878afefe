#include "shmsim/algorithms/comm/sorting.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

namespace shmsim {
namespace {

using Members = std::span<KeyAndRank>;

bool precedes(KeyAndRank a, KeyAndRank b) {
  return a.key != b.key ? a.key < b.key : a.rank < b.rank;
}

/// At most n log n comparisons, and half of that on keys that are in order.
std::uint64_t mergesort(Members all, Members spare) {
  if (all.size() < 2) return 0;
  const std::size_t half = all.size() / 2;
  std::uint64_t comparisons =
      mergesort(all.first(half), spare) + mergesort(all.subspan(half), spare);
  std::ranges::merge(all.first(half), all.subspan(half), spare.begin(),
                     [&](KeyAndRank a, KeyAndRank b) {
                       ++comparisons;
                       return precedes(a, b);
                     });
  std::ranges::copy(spare.first(all.size()), all.begin());
  return comparisons;
}

/// Textbook quicksort, with the last element as the pivot. It makes 1.39 n log n comparisons on
/// random keys, but n (n - 1) / 2 on sorted or reversed keys. Equal keys count as sorted, since
/// ties are ordered by rank.
std::uint64_t quicksort(Members all) {
  std::uint64_t comparisons = 0;
  while (all.size() > 1) {
    const auto precedes_pivot = [pivot = all.back()](KeyAndRank a) { return precedes(a, pivot); };
    const auto place = std::partition(all.begin(), all.end() - 1, precedes_pivot);
    comparisons += all.size() - 1;
    std::swap(*place, all.back());
    Members shorter(all.begin(), place);
    Members longer(place + 1, all.end());
    if (shorter.size() > longer.size()) std::swap(shorter, longer);
    comparisons += quicksort(shorter);
    all = longer;  // Loop on the longer part, since recursion could go n deep.
  }
  return comparisons;
}

/// Our own sort. One pass finds the bytes in which the keys differ, and a counting sort then runs
/// on each such byte, lowest first. Counting sort is stable, so ties stay in rank order. Keys that
/// are already sorted need only the first pass.
std::uint64_t radix_sort(Members all) {
  const auto bits_of = [](KeyAndRank a) { return static_cast<std::uint32_t>(a.key) ^ 1U << 31; };
  std::uint64_t visits = all.size();
  std::uint32_t differing = 0;
  bool in_order = true;
  for (std::size_t next = 1; next < all.size(); ++next) {
    differing |= bits_of(all[next - 1]) ^ bits_of(all[next]);
    in_order = in_order && all[next - 1].key <= all[next].key;
  }
  if (in_order) return visits;

  std::vector<KeyAndRank> unsorted;
  for (int shift = 0; shift < 32; shift += 8) {
    if ((differing >> shift & 0xff) == 0) continue;
    const auto digit = [&](KeyAndRank a) { return bits_of(a) >> shift & 0xff; };
    unsorted.assign(all.begin(), all.end());
    std::array<std::size_t, 256> places{};
    for (const KeyAndRank a : unsorted) ++places[digit(a)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const KeyAndRank a : unsorted) all[places[digit(a)]++] = a;
    visits += 2 * all.size() + places.size();
  }
  return visits;
}

}  // namespace

std::uint64_t sort_by_key(std::span<KeyAndRank> members, Sort sort) {
  switch (sort) {
    case Sort::mergesort: {
      std::vector<KeyAndRank> spare(members.size());
      return mergesort(members, spare);
    }
    case Sort::quicksort: return quicksort(members);
    case Sort::radix: break;
  }
  return radix_sort(members);
}

}  // namespace shmsim
