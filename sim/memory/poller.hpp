// A rank that spins on several words, simulated without spinning.
//
// A word whose line the rank holds cannot change unnoticed, so only words whose lines were taken
// away are looked at. The rank sleeps meanwhile, and pays for the scan when it finds a change.
#pragma once

#include <optional>

#include <boost/container/small_vector.hpp>

#include "shmsim/algorithms/per_peer.hpp"
#include "shmsim/algorithms/transport.hpp"
#include "shmsim/sim/memory/herald.hpp"
#include "shmsim/sim/memory/line_port.hpp"

namespace shmsim {
namespace sim {
class Poller;
class Transport;
}  // namespace sim

struct Watch {
  sim::Poller* poller = nullptr;
  int key = 0;
  bool rests = false;  ///< On the word's line, while the rank holds it and has seen the idle value.
  sim::Bookmark word;  ///< Without an address while the key is not watched.
  std::uint64_t idle = 0;
  Watch* next = nullptr;  ///< Of those that rest on the line.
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
  /// Waits for one word alone, on a poller that watches nothing else.
  std::uint64_t wait_once(const Word* word, std::uint64_t idle);

  /// A store takes `line` from all who spin on it.
  static void notify(Line& line);

 private:
  bool is_watched(int key) const {
    const Watch* watch = watches_.find(key);
    return watch != nullptr && watch->word.address != 0;
  }
  void settle_newest();
  void unlink(Watch& watch);
  void forget_all();
  void suspect(Watch& watch);
  Instant lost_at(Watch& watch) const;
  void will_wake_for(const Line& line);
  void sleep();
  bool scan(bool slept, Change& found);
  std::string describe();

  Node& node_;
  const AddressSpace& memory_;
  const Herald& herald_;
  Timeline& timeline_;
  LinePort& lines_;
  int keys_;
  PerPeer<Watch> watches_;
  // Watched but not resting on a line, in the order of their keys.
  boost::container::small_vector<Watch*, 4> suspects_;
  Watch* newest_ = nullptr;  // Neither yet: many a watch is forgotten before anyone looks.
  int watched_ = 0;
  int cursor_ = 0;
  bool asleep_ = false;
};

}  // namespace sim
}  // namespace shmsim
