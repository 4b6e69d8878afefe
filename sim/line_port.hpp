// One rank's small accesses to shared memory: times them, and wakes whoever spins on their lines.
#pragma once

#include "shmsim/sim/timeline.hpp"

namespace shmsim::sim {

class LinePort {
 public:
  LinePort(Node& node, Timeline& timeline);

  // Complete accesses to a word. Each returns with the rank's turn still held, so that the caller
  // can read or change the word itself.
  void load(const Place& word);
  void store(const Place& word);
  void read_modify_write(const Place& word);
  void fence();
  void prefetch(const Place& place);

  // The steps of a copy.

  /// Takes a turn, unless the bytes lie in the line that the rank has only just obtained.
  void take_turn_for(const Place& place, std::size_t bytes, bool writing);
  /// Requests the lines of some bytes together, and returns the transfer that ends last.
  LineTransfer request(const Place& place, std::size_t begin, std::size_t end, Bill& bill);
  void await(const LineTransfer& transfer);
  void post(const Place& place, std::size_t begin, std::size_t end, Bill& bill);
  /// The last stores of a range, which went around the directory and hold up later ones.
  void post_range(Duration latency) { post_miss(stores_.completion(timeline_.now(), latency)); }
  void pay_faults(const Bill& bill);

  /// The line of a word, if this rank has a copy of it.
  Line* cached(const Place& word) const;
  Duration hit() const { return hit_; }

 private:
  /// A line that has just arrived is used this often before another core's request can take it.
  static constexpr int accesses_in_turn = 16;

  void post_miss(Instant done) { timeline_.spend_until(Activity::line, stores_.post_miss(done)); }
  LineTransfer own(const Place& place, std::size_t offset, std::size_t bytes, Bill& bill);
  Line& line_at(const Place& place, std::size_t offset, Bill& bill);
  void finish(Duration instruction, const Bill& bill);
  void report(const Place& place, std::size_t offset, std::size_t bytes, bool writing,
              const LineTransfer& transfer) const;

  Node& node_;
  Timeline& timeline_;
  Location here_;
  StoreBuffer stores_;
  Duration hit_;
  Duration atomic_;
  Duration service_;
  Line* last_line_ = nullptr;
  std::uintptr_t last_line_number_ = 0;
  std::uint64_t last_line_turn_ = 0;
  int repeats_ = 0;
};

}  // namespace shmsim::sim
