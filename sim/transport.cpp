#include "shmsim/sim/transport.hpp"

#include <cstring>

#include "shmsim/base/errors.hpp"

namespace shmsim::sim {
namespace {

/// All ranks share one address space, so a remote address is a local one.
std::byte* local(RemoteAddress address) {
  return reinterpret_cast<std::byte*>(address.bits);  // NOLINT(performance-no-int-to-ptr)
}

void set_value(const Place& word, std::uint64_t value) {
  std::memcpy(word.data, &value, sizeof(value));
}

}  // namespace

Transport::Transport(Node& node, Kernel& kernel, int rank)
    : node_(node),
      timeline_(kernel, rank, node.options),
      lines_(node, timeline_),
      copies_(node, timeline_, lines_),
      single_word_(*this, 1),
      cycle_ps_(1000 / node.parameters.clock_ghz) {}

Bytes Transport::allocate(std::size_t bytes, Content content) {
  return node_.memory.allocate(rank(), bytes, content);
}

Content Transport::content(const std::byte* address) const {
  const Place place = node_.memory.find(address, 0);
  return place.allocation != nullptr && place.data == nullptr ? Content::timing_only
                                                              : Content::real;
}

Bytes Transport::allocate_shared(const Group& group, std::size_t bytes, Home home,
                                 std::string_view label) {
  return node_.memory.allocate_shared(rank(), group, bytes, home, label);
}

Place Transport::find_word(const Word* word) const {
  const Place place = node_.memory.find(word, sizeof(Word));
  if (!place.is_shared() || place.offset % alignof(Word) != 0) {
    throw RunError("rank {} uses a control word that is misaligned or not in shared memory",
                   rank());
  }
  return place;
}

std::uint64_t Transport::value_at(const Place& word) {
  std::uint64_t value = 0;
  std::memcpy(&value, word.data, sizeof(value));
  return value;
}

// As on x86, only a sequentially consistent store or fence costs more than a relaxed one.

std::uint64_t Transport::load(const Word* word, std::memory_order /*order*/) {
  const Place place = find_word(word);
  lines_.load(place);
  return value_at(place);
}

void Transport::store(Word* word, std::uint64_t value, std::memory_order order) {
  const Place place = find_word(word);
  lines_.store(place);
  set_value(place, value);
  fence(order);
}

void Transport::fence(std::memory_order order) {
  if (order == seq_cst) lines_.fence();
}

template <class Update>
std::uint64_t Transport::atomically(Word* word, Update update) {
  const Place place = find_word(word);
  lines_.read_modify_write(place);
  const std::uint64_t previous = value_at(place);
  set_value(place, update(previous));
  return previous;
}

std::uint64_t Transport::exchange(Word* word, std::uint64_t value, std::memory_order /*order*/) {
  return atomically(word, [=](std::uint64_t) { return value; });
}

std::uint64_t Transport::fetch_add(Word* word, std::uint64_t value, std::memory_order /*order*/) {
  return atomically(word, [=](std::uint64_t previous) { return previous + value; });
}

std::uint64_t Transport::compare_exchange(Word* word, std::uint64_t expected, std::uint64_t desired,
                                          std::memory_order /*order*/) {
  return atomically(
      word, [=](std::uint64_t previous) { return previous == expected ? desired : previous; });
}

void Transport::prefetch(const std::byte* address) {
  const Place place = node_.memory.find(address, 0);
  if (place.is_shared() && place.offset < place.allocation->region.bytes) lines_.prefetch(place);
}

std::uint64_t Transport::wait_while(const Word* word, std::uint64_t value) {
  return single_word_.wait_once(word, value);
}

void Transport::move(std::byte* to, ConstBytes from, Activity activity, Stores stores) {
  const Place source = node_.memory.find(from.data(), from.size());
  const Place destination = node_.memory.find(to, from.size());
  copies_.start({{&source, 1}, destination, from.size(), activity, stores});
  if (source.data != nullptr && destination.data != nullptr) {
    std::memcpy(destination.data, source.data, from.size());
  }
  copies_.complete();
}

void Transport::copy(std::byte* to, ConstBytes from, Stores stores) {
  if (!from.empty()) move(to, from, Activity::copy, stores);
}

void Transport::combine(std::byte* to, ConstBytes left, ConstBytes right, Type type,
                        const Reduction& reduction) {
  const std::size_t bytes = left.size();
  if (bytes == 0) return;
  const std::array sources{node_.memory.find(left.data(), bytes),
                           node_.memory.find(right.data(), bytes)};
  const Place destination = node_.memory.find(to, bytes);
  copies_.start({sources, destination, bytes, Activity::reduction});
  if (sources[0].data != nullptr && sources[1].data != nullptr && destination.data != nullptr) {
    reduction.apply(type, destination.data, sources[0].data, sources[1].data, bytes);
  }
  copies_.complete();
}

void Transport::copy_by_kernel(int target, RemoteAddress remote, std::byte* to, ConstBytes from) {
  if (!has_cma()) throw RunError("rank {} uses cross-memory attach, which is not allowed", rank());
  if (from.empty()) return;
  copies_.pin_pages(target, node_.memory.find(local(remote), from.size()), from.size());
  move(to, from, Activity::kernel_copy, Stores::plain);
}

void Transport::read_remote(Bytes to, int rank, RemoteAddress from) {
  copy_by_kernel(rank, from, to.data(), {local(from), to.size()});
}

void Transport::write_remote(int rank, RemoteAddress to, ConstBytes from) {
  copy_by_kernel(rank, to, local(to), from);
}

std::byte* Transport::map_remote(int /*rank*/, RemoteAddress address, std::size_t bytes) {
  const Parameters& machine = node_.parameters;
  const auto pages = static_cast<double>(divide_up(address.bits % page_bytes + bytes, page_bytes));
  timeline_.work_alone(Activity::kernel_copy,
                       nanoseconds(machine.xpmem_attach_ns + pages * machine.page_fault_ns));
  return local(address);
}

}  // namespace shmsim::sim
