// Simulates a rank that spins on several words, without spinning on the host.
//
// A word cannot change while the rank holds its line, so only words whose lines were invalidated
// are read again. The rank's fiber sleeps in the meantime, and is charged for the scan when it
// finds a change.
#pragma once

#include <optional>

#include <boost/container/small_vector.hpp>

#include "shmsim/algorithms/transport.hpp"
#include "shmsim/algorithms/transport/group.hpp"
#include "shmsim/sim/memory/load_store_unit.hpp"
#include "shmsim/sim/memory/observer_hooks.hpp"

namespace shmsim {
namespace sim {
class Poller;
class Transport;
}  // namespace sim

struct Watch {
  sim::Poller* poller = nullptr;
  int key = 0;
  /// Whether the watch is linked to its line. It is while the rank holds the line and has seen the
  /// idle value.
  bool is_linked = false;
  sim::LineRef word;  ///< The address is 0 while the key is not watched.
  std::uint64_t idle = 0;
  Watch* next = nullptr;  ///< The next watch that is linked to the same line.
};

namespace sim {

class Poller {
 public:
  Poller(Transport& transport, int keys);
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller() { forget_all(); }

  void watch(int key, const Word* word, std::uint64_t idle);
  void forget(int key) {
    if (is_watched(key)) unlink(*watches_.find(key));
  }
  std::optional<Change> poll();
  Change wait();
  /// Waits for a single word. The poller must not be watching anything else.
  std::uint64_t wait_once(const Word* word, std::uint64_t idle);

  /// Tells all ranks that spin on `line` that a store has invalidated their copies.
  static void notify(Line& line);

 private:
  bool is_watched(int key) const {
    const Watch* watch = watches_.find(key);
    return watch != nullptr && watch->word.address != 0;
  }
  void register_newest();
  void unlink(Watch& watch);
  void forget_all();
  void mark_stale(Watch& watch);
  Instant lost_at(Watch& watch) const;
  void will_wake_for(const Line& line);
  void sleep();
  double next_phase();
  bool scan(bool slept, Change& found);
  std::string describe();

  Node& node_;
  const AddressSpace& memory_;
  const ObserverHooks& hooks_;
  RankClock& clock_;
  LoadStoreUnit& lines_;
  int keys_;
  PerPeer<Watch> watches_;
  // The watches that are not linked to a line, so that their words may have changed. Sorted by key.
  boost::container::small_vector<Watch*, 4> stale_;
  // The last watch added. It is registered lazily, since many are cancelled before the next poll.
  Watch* newest_ = nullptr;
  int watched_ = 0;
  int cursor_ = 0;
  double phase_;  // From 0 to 1: how far through the spin loop the last awaited store arrived.
  bool asleep_ = false;
};

}  // namespace sim
}  // namespace shmsim
