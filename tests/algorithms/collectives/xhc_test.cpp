// XHC's groups and its division of work, worked out on paper from its rules.
#include <fmt/ranges.h>

#include "shmsim/algorithms/collectives/shared/xhc/hierarchy.hpp"
#include "shmsim/algorithms/collectives/shared/xhc/work_split.hpp"
#include "support/catch.hpp"

namespace shmsim::test {
namespace {

using collectives::XhcHierarchy;
using collectives::XhcWorkSplit;

/// Each group as `OWNERxMEMBERS`.
std::string groups_of(const XhcHierarchy& hierarchy) {
  std::vector<std::string> groups;
  for (const auto& [owner, members] : hierarchy.groups()) {
    groups.push_back(fmt::format("{}x{}", owner, members));
  }
  return fmt::to_string(fmt::join(groups, " "));
}

constexpr XhcWorkSplit usual_split{16 * kib, true, 4 * kib, XhcWorkSplit::Assist::top_and_first};

/// A member's chunks of a vector of doubles, each as `FROM-TO` in KiB.
std::string chunks_of(const XhcWorkSplit& split, XhcWorkSplit::Worker worker, std::size_t bytes) {
  std::vector<Extent> chunks;
  split.assign(chunks, worker, bytes, sizeof(double));
  std::vector<std::string> texts;
  texts.reserve(chunks.size());
  for (const Extent chunk : chunks) {
    texts.push_back(fmt::format("{}-{}", chunk.offset / kib, chunk.end() / kib));
  }
  return fmt::to_string(fmt::join(texts, " "));
}

}  // namespace

TEST_CASE("XHC skips a level at which a rank has no peer") {
  // Two ranks share an L3, and four a NUMA node, which is also a socket.
  const auto location = [](int rank) { return Location{rank, rank, rank / 2, rank / 4, rank / 4}; };
  CHECK(groups_of({8, location, "flat"}) == "0x8");
  CHECK(groups_of({8, location, "numa+socket"}) == "0x4 4x4 0x2");
  CHECK(groups_of({8, location, "l3+numa+socket"}) == "0x2 2x2 4x2 6x2 0x2 4x2 0x2");
  const XhcHierarchy uneven(5, location, "socket");
  CHECK(groups_of(uneven) == "0x4 0x2");
  CHECK(uneven.members_for(3).size() == 2);
  REQUIRE(uneven.members_for(4).size() == 1);
  CHECK(uneven.members_for(4)[0].index == 1);
}

TEST_CASE("XHC puts NUMA nodes below an L3 that holds several") {
  const auto location = [](int rank) { return Location{rank, rank, rank / 4, rank / 2, rank / 4}; };
  CHECK(groups_of({4, location, "l3+numa"}) == "0x2 2x2 0x2");
}

TEST_CASE("XHC deals a vector out in rounds, of which a lower leader works only in the first") {
  // Up to 4 KiB the leader works alone. 8 KiB are enough for two workers.
  CHECK(chunks_of(usual_split, {0, 4, false}, 4 * kib) == "0-4");
  CHECK(chunks_of(usual_split, {1, 4, false}, 4 * kib).empty());
  CHECK(chunks_of(usual_split, {1, 4, false}, 8 * kib) == "4-8");
  CHECK(chunks_of(usual_split, {2, 4, false}, 8 * kib).empty());
  // 184 = 4 x 16 in the first round, 3 x 16 in each of two more, and 3 x 8 in the last.
  CHECK(chunks_of(usual_split, {0, 4, false}, 184 * kib) == "0-16");
  CHECK(chunks_of(usual_split, {1, 4, false}, 184 * kib) == "16-32 64-80 112-128 160-168");
  // In the top group it is 4 x 16 twice, and 4 x 14.
  CHECK(chunks_of(usual_split, {0, 4, true}, 184 * kib) == "0-16 64-80 128-142");
  // A rest of 1 KiB for each worker is under a tenth of a chunk, so the first round absorbs it.
  CHECK(chunks_of(usual_split, {3, 4, false}, 68 * kib) == "51-68");
  // A rest of 8 KiB is not, so the first round leaves 4 more, which makes 3 x 4.
  CHECK(chunks_of(usual_split, {3, 4, false}, 72 * kib) == "45-60 68-72");
}

TEST_CASE("XHC gives every element to exactly one member") {
  const XhcWorkSplit split{GENERATE(as<std::size_t>(), 64, 100, 1000), GENERATE(true, false),
                           GENERATE(as<std::size_t>(), 64, 300),
                           static_cast<XhcWorkSplit::Assist>(GENERATE(range(0, 5)))};
  const int members = GENERATE(2, 5);
  const bool is_top = GENERATE(true, false);
  for (const std::size_t elements : {1, 7, 38, 125, 626, 2001}) {
    std::vector<int> owners(elements);
    std::vector<Extent> chunks;
    for (int member = 0; member < members; ++member) {
      split.assign(chunks, {member, members, is_top}, 8 * elements, 8);
      for (const Extent chunk : chunks) {
        for (std::size_t at = chunk.offset; at < chunk.end(); at += 8) ++owners.at(at / 8);
      }
    }
    REQUIRE(owners == std::vector<int>(elements, 1));
  }
}

}  // namespace shmsim::test
