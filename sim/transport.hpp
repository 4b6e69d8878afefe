// The simulated transport. It performs each operation in one address space, and charges its time
// according to the cost models.
#pragma once

#include "shmsim/algorithms/transport.hpp"
#include "shmsim/sim/card_driver.hpp"
#include "shmsim/sim/memory/copy_engine.hpp"
#include "shmsim/sim/memory/observer_hooks.hpp"
#include "shmsim/sim/memory/poller.hpp"

namespace shmsim::sim {

class ComputeEngine;

class Transport {
 public:
  using Poller = sim::Poller;

  /// `network` is null for a job on one node.
  Transport(Node& node, Scheduler& scheduler, int rank, NetworkEngine* network);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  int rank() const { return clock_.rank(); }
  int size() const { return static_cast<int>(node_.placement.size()); }
  const Location& location(int rank) const { return node_.placement[rank]; }
  Instant now() const { return clock_.now(); }
  const Group& local_ranks() const { return node_.ranks; }
  CardDriver& card() { return *card_; }
  ComputeOnce& compute_once() const { return node_.compute_once; }
  /// The number of lines of shared memory that this rank was the first to write.
  std::int64_t new_lines() const { return lines_.new_lines(); }
  Duration fault_time() const { return lines_.fault_time(); }
  /// Counts this rank's turns, as a measure of the work of simulating it.
  std::uint64_t turn() const { return clock_.turn(); }

  Bytes allocate(std::size_t bytes, Content content);
  void deallocate(Bytes block);
  static Content content(const std::byte* address) {
    const bool is_real = AddressSpace::kind_of(address) != AddressSpace::Kind::timing_only;
    return is_real ? Content::real : Content::timing_only;
  }
  Bytes allocate_shared(const Group& group, std::size_t bytes, Home home, std::string_view label);
  void deallocate_shared(Bytes block) { deallocate(block); }
  /// If there is a home, it replaces the one that each later shared allocation asks for.
  void force_home(std::optional<Home> home) { forced_home_ = home; }

  // As on x86, only a sequentially consistent store or fence costs more than a relaxed one.
  std::uint64_t load(const Word* word, std::memory_order order) {
    const auto value = WordAt(lines_.read(AddressSpace::word_ref(word), sizeof(Word))).get();
    clock_.spend(Activity::software, lines_.hit());
    hooks_.report(MemoryOperation::Kind::load, order, word);
    return value;
  }
  void store(Word* word, std::uint64_t value, std::memory_order order) {
    WordAt(lines_.write(AddressSpace::word_ref(word), sizeof(Word))).set(value);
    clock_.spend(Activity::software, lines_.hit());
    hooks_.report(MemoryOperation::Kind::store, order, word);
    if (order == seq_cst) lines_.fence();
  }
  std::uint64_t exchange(Word* word, std::uint64_t value, std::memory_order order);
  std::uint64_t fetch_add(Word* word, std::uint64_t value, std::memory_order order);
  std::uint64_t compare_exchange(Word* word, std::uint64_t expected, std::uint64_t desired,
                                 std::memory_order order);
  void fence(std::memory_order order);
  void prefetch(const std::byte* address);
  std::uint64_t wait_while(const Word* word, std::uint64_t value);

  void copy(std::byte* to, ConstBytes from, Stores stores = Stores::plain) {
    if (from.empty()) return;
    hooks_.report_pass({from.data()}, to, from.size(), Activity::copy);
    // Most copies are of a header or a short payload, into or out of one line.
    if (is_in_one_line(to, from.size()) && copy_into_line(to, from)) return;
    if (is_in_one_line(from.data(), from.size()) && copy_out_of_line(to, from)) return;
    move(to, from, Activity::copy, stores);
  }
  void combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
               const Reduction& reduction);

  bool has_cma() const { return node_.options.cma; }
  void read_remote(Bytes to, int rank, RemoteAddress from);
  void write_remote(int rank, RemoteAddress to, ConstBytes from);
  static bool has_xpmem() { return true; }
  std::byte* map_remote(int rank, RemoteAddress address, std::size_t bytes);

  void compute(Duration duration) { clock_.work_alone(Activity::compute, duration); }
  [[gnu::always_inline]] void charge(Cycles cycles) {
    if (cycles.count == 0) return;
    const Duration time = picoseconds(cycles.count * cycle_ps_);
    lines_.stall_behind_stores(time);
    clock_.work_alone(Activity::software, time);
  }
  void end_train(double packets);

 private:
  friend ComputeEngine;
  friend Poller;

  template <class Update>
  std::uint64_t atomically(Word* word, std::memory_order order, Update update);
  static bool is_in_one_line(const std::byte* address, std::size_t bytes) {
    return AddressSpace::kind_of(address) == AddressSpace::Kind::shared &&
           fits_one_line(AddressSpace::bits_of(address), bytes);
  }
  // Fast paths for a copy within one shared line. They return false, and do nothing, unless the
  // other operand is certain to hit.
  bool copy_into_line(std::byte* to, ConstBytes from);
  bool copy_out_of_line(std::byte* to, ConstBytes from);
  void move(std::byte* to, ConstBytes from, Activity activity, Stores stores);
  void copy_by_kernel(int target, RemoteAddress remote, std::byte* to, ConstBytes from);

  Node& node_;
  AddressSpace& memory_;
  RankClock clock_;
  ObserverHooks hooks_;
  LoadStoreUnit lines_;
  CopyEngine copies_;
  Poller single_word_;
  double cycle_ps_;
  Duration overhead_before_train_{};
  std::optional<CardDriver> card_;
  std::optional<Home> forced_home_;
  ComputeEngine* application_ = nullptr;  // Null unless the rank runs an application.
};

static_assert(shmsim::Transport<Transport> && SpansNodes<Transport>);

}  // namespace shmsim::sim
