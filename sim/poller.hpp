// A rank that spins on several words, simulated without spinning.
//
// A word whose line the rank holds cannot change unnoticed, so only words whose lines were taken
// away are looked at. The rank sleeps meanwhile, and pays for the scan when it finds a change.
#pragma once

#include <optional>

#include <boost/dynamic_bitset.hpp>

#include "shmsim/algorithms/per_peer.hpp"
#include "shmsim/algorithms/transport.hpp"
#include "shmsim/sim/line_port.hpp"

namespace shmsim {

namespace sim {
class Poller;
class Transport;
}  // namespace sim

struct Watch {
  sim::Poller* poller = nullptr;
  int key = 0;
  const Word* word = nullptr;  ///< Null while the key is not watched.
  std::uint64_t idle = 0;
  Line* line = nullptr;   ///< While the rank holds it, and has seen the idle value.
  Watch* next = nullptr;  ///< On that line.
  Instant lost_at;        ///< Otherwise: when the store that took the line becomes visible.
  sim::Cause cause;
};

namespace sim {

class Poller {
 public:
  Poller(Transport& transport, int keys);
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;
  ~Poller();

  void watch(int key, const Word* word, std::uint64_t idle);
  void forget(int key);
  std::optional<Change> poll();
  Change wait();
  /// Waits for one word alone, on a poller that watches nothing else.
  std::uint64_t wait_once(const Word* word, std::uint64_t idle);

  /// A store takes `line` from all who spin on it.
  static void notify(Line& line, Instant visible, const Cause& cause);

 private:
  std::optional<Change> scan(bool slept);
  void sleep();
  bool is_watched(int key) const;
  void forget_all();
  void rest_on(Line& line, Watch& watch);
  void pay_for_looks(double count);
  std::string describe();

  Transport& transport_;
  Timeline& timeline_;
  PerPeer<Watch> watches_;
  boost::dynamic_bitset<> suspects_;  // Watched, but not resting on a line.
  int watched_ = 0;
  std::size_t cursor_ = 0;
  bool asleep_ = false;
  Cause waking_cause_;
};

}  // namespace sim
}  // namespace shmsim
