// Litmus tests: rank 0 writes payload, something happens on a word, and the last rank reads it.
#include "shmsim/sim/observers/race_detector.hpp"

#include "shmsim/algorithms/transport.hpp"
#include "support/catch.hpp"

using namespace shmsim;
using sim::MemoryOperation;
using Kind = MemoryOperation::Kind;

namespace {

MemoryOperation word(int rank, Kind kind, std::memory_order order) {
  return {rank, kind, order, 4096, 0, 8};
}

MemoryOperation payload(int rank, Kind kind, std::size_t offset = 64, std::size_t bytes = 16) {
  return {rank, kind, relaxed, 4096, offset, bytes};
}

bool races(std::initializer_list<MemoryOperation> operations) {
  sim::RaceDetector detector(3);
  return std::ranges::any_of(
      operations, [&](const MemoryOperation& one) { return detector.see(one, 1).has_value(); });
}

const MemoryOperation written = payload(0, Kind::write);
const MemoryOperation read_last = payload(2, Kind::read);

}  // namespace

TEST_CASE("payload is ordered by a release and an acquire, and by nothing less") {
  CHECK_FALSE(
      races({written, word(0, Kind::store, release), word(2, Kind::load, acquire), read_last}));
  CHECK(races({written, word(0, Kind::store, relaxed), word(2, Kind::load, acquire), read_last}));
  CHECK(races({written, word(0, Kind::store, release), word(2, Kind::load, relaxed), read_last}));
  CHECK(races({word(0, Kind::store, release), written, word(2, Kind::load, acquire), read_last}));
}

TEST_CASE("fences lend their order to relaxed accesses on the right side of them") {
  CHECK_FALSE(races({written, word(0, Kind::fence, release), word(0, Kind::store, relaxed),
                     word(2, Kind::load, relaxed), word(2, Kind::fence, acquire), read_last}));
  CHECK(races({written, word(0, Kind::store, relaxed), word(0, Kind::fence, release),
               word(2, Kind::load, acquire), read_last}));
  CHECK(races({written, word(0, Kind::store, release), word(2, Kind::fence, acquire),
               word(2, Kind::load, relaxed), read_last}));
}

TEST_CASE("an update continues a release sequence, and a store ends it") {
  CHECK_FALSE(races({written, word(0, Kind::store, release), word(1, Kind::update, relaxed),
                     word(2, Kind::load, acquire), read_last}));
  CHECK(races({written, word(0, Kind::store, release), word(1, Kind::store, release),
               word(2, Kind::load, acquire), read_last}));
  CHECK_FALSE(races({written, word(0, Kind::store, release), word(1, Kind::load, acquire),
                     word(1, Kind::store, release), word(2, Kind::load, acquire), read_last}));
}

TEST_CASE("only overlapping accesses, of which one writes, can race") {
  CHECK_FALSE(races({payload(0, Kind::read), read_last}));
  CHECK_FALSE(races({payload(0, Kind::write, 48), read_last}));
  CHECK(races({payload(0, Kind::write, 49), read_last}));
  CHECK(races({read_last, written}));
  CHECK_FALSE(races({written, payload(0, Kind::free, 0, 0), read_last}));
}
