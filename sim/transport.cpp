#include "shmsim/sim/transport.hpp"

#include <cmath>
#include <numbers>

#include "shmsim/base/errors.hpp"
#include "shmsim/sim/compute_engine.hpp"

namespace shmsim::sim {

Transport::Transport(Node& node, Scheduler& scheduler, int rank, NetworkEngine* network)
    : node_(node),
      memory_(node.memory),
      clock_(scheduler, rank, node.options),
      hooks_(memory_, clock_),
      lines_(node, clock_),
      copies_(node, clock_, lines_),
      single_word_(*this, 1),
      cycle_ps_(node.cycle_ps(node.placement[rank])) {
  if (network != nullptr) card_.emplace(*this, node, clock_, *network);
}

Bytes Transport::allocate(std::size_t bytes, Content content) {
  return memory_.allocate(rank(), bytes, content);
}

void Transport::deallocate(Bytes block) {
  hooks_.report_release(block);
  lines_.forget_line();
  memory_.deallocate(block);
}

Bytes Transport::allocate_shared(const Group& group, std::size_t bytes, Home home,
                                 std::string_view label) {
  return memory_.allocate_shared(node_.range_model, rank(), group, bytes,
                                 forced_home_.value_or(home), label);
}

void Transport::fence(std::memory_order order) {
  if (order == seq_cst) lines_.fence();
  hooks_.report(MemoryOperation::Kind::fence, order);
}

template <class Update>
[[gnu::flatten]] std::uint64_t Transport::atomically(Word* word, std::memory_order order,
                                                     Update update) {
  const WordAt bits(lines_.read_modify_write(AddressSpace::word_ref(word)));
  const std::uint64_t previous = bits.get();
  const std::optional<std::uint64_t> next = update(previous);
  if (next) bits.set(*next);
  hooks_.report(next ? MemoryOperation::Kind::update : MemoryOperation::Kind::load, order, word);
  return previous;
}

std::uint64_t Transport::exchange(Word* word, std::uint64_t value, std::memory_order order) {
  return atomically(word, order, [=](std::uint64_t) { return value; });
}

std::uint64_t Transport::fetch_add(Word* word, std::uint64_t value, std::memory_order order) {
  return atomically(word, order, [=](std::uint64_t previous) { return previous + value; });
}

std::uint64_t Transport::compare_exchange(Word* word, std::uint64_t expected, std::uint64_t desired,
                                          std::memory_order order) {
  return atomically(word, order, [=](std::uint64_t previous) {
    return previous == expected ? std::optional(desired) : std::nullopt;
  });
}

void Transport::prefetch(const std::byte* address) {
  const MemoryRef ref = memory_.find(address, 0);
  if (ref.is_shared() && ref.offset < ref.allocation->region.bytes) lines_.prefetch(ref);
}

std::uint64_t Transport::wait_while(const Word* word, std::uint64_t value) {
  return single_word_.wait_once(word, value);
}

[[gnu::flatten]] bool Transport::copy_into_line(std::byte* to, ConstBytes from) {
  const MemoryRef source = memory_.find(from.data(), from.size());
  if (!copies_.is_hot(source, from.size(), /*writing=*/false)) return false;
  std::byte* in_line = lines_.write({AddressSpace::bits_of(to)}, from.size());
  if (source.data != nullptr) std::memcpy(in_line, source.data, from.size());
  clock_.spend(Activity::software, copies_.time_in_l1(from.size()));
  return true;
}

[[gnu::flatten]] bool Transport::copy_out_of_line(std::byte* to, ConstBytes from) {
  const MemoryRef destination = memory_.find(to, from.size());
  if (!copies_.is_hot(destination, from.size(), /*writing=*/true)) return false;
  const std::byte* in_line = lines_.read({AddressSpace::bits_of(from.data())}, from.size());
  if (destination.data != nullptr) std::memcpy(destination.data, in_line, from.size());
  clock_.spend(Activity::software, copies_.time_in_l1(from.size()));
  return true;
}

[[gnu::flatten]] void Transport::move(std::byte* to, ConstBytes from, Activity activity,
                                      Stores stores) {
  const MemoryRef source = memory_.find(from.data(), from.size());
  const MemoryRef destination = memory_.find(to, from.size());
  copies_.start({{&source, 1}, destination, from.size(), activity, stores});
  move_data(destination, source, from.size());
  copies_.complete();
}

void Transport::combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
                        const Reduction& reduction) {
  const std::size_t bytes = left.size();
  if (bytes == 0) return;
  const std::array sources{memory_.find(left.data(), bytes), memory_.find(right.data(), bytes)};
  const MemoryRef destination = memory_.find(to, bytes);
  hooks_.report_pass({left.data(), right.data()}, to, bytes, Activity::reduction);
  copies_.start({sources, destination, bytes, Activity::reduction});
  combine_data(destination, sources[0], sources[1], bytes, type, reduction);
  copies_.complete();
}

void Transport::copy_by_kernel(int target, RemoteAddress remote, std::byte* to, ConstBytes from) {
  if (!has_cma()) throw RunError("rank {} uses cross-memory attach, which is not allowed", rank());
  if (location(target).node != location(rank()).node) {
    throw RunError("rank {} uses cross-memory attach to rank {}, on another node", rank(), target);
  }
  if (from.empty()) return;
  if (application_ != nullptr) application_->enter_kernel();
  copies_.pin_pages(target, memory_.find(AddressSpace::pointer_to(remote), from.size()),
                    from.size());
  hooks_.report_pass({from.data()}, to, from.size(), Activity::kernel_copy);
  move(to, from, Activity::kernel_copy, Stores::plain);
}

void Transport::read_remote(Bytes to, int rank, RemoteAddress from) {
  copy_by_kernel(rank, from, to.data(), {AddressSpace::pointer_to(from), to.size()});
}

void Transport::write_remote(int rank, RemoteAddress to, ConstBytes from) {
  copy_by_kernel(rank, to, AddressSpace::pointer_to(to), from);
}

std::byte* Transport::map_remote(int /*rank*/, RemoteAddress address, std::size_t bytes) {
  const MachineParameters& machine = node_.parameters;
  const std::size_t page = memory_.base_page();
  const auto pages = static_cast<double>(divide_up(address.bits % page + bytes, page));
  lines_.pay_faults(nanoseconds(pages * machine.page_fault_ns));
  // A mapping is made only once, so a warm-up must last until there are no more.
  lines_.count_new_lines(divide_up(bytes, line_bytes));
  clock_.work_alone(Activity::kernel_copy, nanoseconds(machine.xpmem_attach_ns));
  return AddressSpace::pointer_to(address);
}

void Transport::end_train(double packets) {
  const auto overhead = [&] {
    return clock_.now().time_since_epoch() - clock_.idle_time() - copies_.streaming_time();
  };
  if (packets > 1) {
    clock_.work_alone(Activity::software, scaled(overhead() - overhead_before_train_, packets - 1));
  }
  overhead_before_train_ = overhead();
}

// Defined here because it needs the transport's members, and poller.cpp is in a lower layer.
Poller::Poller(Transport& transport, int keys)
    : node_(transport.node_),
      memory_(transport.memory_),
      hooks_(transport.hooks_),
      clock_(transport.clock_),
      lines_(transport.lines_),
      keys_(keys),
      watches_(keys),
      phase_(std::fmod(std::numbers::sqrt2 * clock_.rank() * clock_.rank(), 1)) {}

}  // namespace shmsim::sim
