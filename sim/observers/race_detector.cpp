#include "shmsim/sim/observers/race_detector.hpp"

#include <algorithm>

#include "shmsim/algorithms/transport.hpp"

namespace shmsim::sim {
namespace {

using Kind = MemoryOperation::Kind;

bool acquires(std::memory_order order) {
  return order != relaxed && order != release;
}

bool releases(std::memory_order order) {
  return order == release || order == acq_rel || order == seq_cst;
}

/// Merges `other` into `clock`. An empty clock counts as all zeros.
void learn(std::vector<std::uint64_t>& clock, const std::vector<std::uint64_t>& other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (std::size_t rank = 0; rank < other.size(); ++rank) {
    clock[rank] = std::max(clock[rank], other[rank]);
  }
}

}  // namespace

RaceDetector::RaceDetector(int ranks) : ranks_(ranks, {Clock(ranks)}) {
  for (int rank = 0; rank < ranks; ++rank) ranks_[rank].now[rank] = 1;
}

std::optional<RaceDetector::Race> RaceDetector::see(const MemoryOperation& operation,
                                                    std::uint64_t event) {
  switch (operation.kind) {
    case Kind::load:
    case Kind::store:
    case Kind::update: synchronise(operation); break;
    case Kind::fence: fence(operation.rank, operation.order); break;
    case Kind::poll: break;
    case Kind::read:
    case Kind::write: return touch(operation, event);
    case Kind::free: shadows_.erase(operation.allocation); break;
  }
  return std::nullopt;
}

void RaceDetector::synchronise(const MemoryOperation& operation) {
  Rank& rank = ranks_[operation.rank];
  Clock& word = shadows_[operation.allocation].published[operation.offset];
  if (operation.kind != Kind::store) {
    learn(acquires(operation.order) ? rank.now : rank.seen_relaxed, word);
  }
  if (operation.kind == Kind::load) return;
  // An update continues the release sequence, and a store ends it.
  if (operation.kind == Kind::store) word.clear();
  learn(word, releases(operation.order) ? rank.now : rank.at_release_fence);
  ++rank.now[operation.rank];
}

void RaceDetector::fence(int rank, std::memory_order order) {
  Rank& own = ranks_[rank];
  if (acquires(order)) learn(own.now, own.seen_relaxed);
  if (releases(order)) own.at_release_fence = own.now;
  ++own.now[rank];
}

std::optional<RaceDetector::Race> RaceDetector::touch(const MemoryOperation& operation,
                                                      std::uint64_t event) {
  const Clock& now = ranks_[operation.rank].now;
  const Access access{operation.rank, operation.kind == Kind::write, now[operation.rank], event};
  std::optional<Race> race;
  const auto compare = [&](const Access& earlier, std::size_t begin, std::size_t end) {
    if (!race && earlier.rank >= 0 && earlier.epoch > now[earlier.rank]) {
      race = {earlier, begin, end};
    }
  };

  IntervalMap<Accesses>& payload = shadows_[operation.allocation].payload;
  const std::size_t last = operation.offset + operation.bytes;
  if (access.writes) {
    payload.join(operation.offset, last,
                 [&](const Accesses& old, std::size_t begin, std::size_t end) {
                   compare(old.write, begin, end);
                   for (const Access& read : old.reads) compare(read, begin, end);
                 }) = {access};
  } else {
    payload.update(operation.offset, last,
                   [&](Accesses& history, std::size_t begin, std::size_t end) {
                     compare(history.write, begin, end);
                     std::erase_if(history.reads,
                                   [&](const Access& read) { return read.rank == access.rank; });
                     history.reads.push_back(access);
                   });
  }
  return race;
}

RaceDetector::Access RaceDetector::last_write(std::uintptr_t address) const {
  const auto after = shadows_.upper_bound(address);
  if (after == shadows_.begin()) return {};
  const auto& [start, shadow] = *std::prev(after);
  return shadow.payload.at(address - start).write;
}

}  // namespace shmsim::sim
