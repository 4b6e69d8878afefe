#include "shmsim/sim/transport.hpp"

#include <cstring>

#include "shmsim/base/errors.hpp"

namespace shmsim::sim {
namespace {

/// All ranks share one address space, so a remote address is a local one.
std::byte* local(RemoteAddress address) {
  return reinterpret_cast<std::byte*>(address.bits);  // NOLINT(performance-no-int-to-ptr)
}

void move_data(const Place& to, const Place& from, std::size_t bytes) {
  if (to.data != nullptr && from.data != nullptr) std::memcpy(to.data, from.data, bytes);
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

std::uint64_t Transport::load(const Word* word, std::memory_order /*order*/) {
  const Place place = node_.memory.find_word(word);
  lines_.read(place, sizeof(Word));
  timeline_.spend(Activity::software, lines_.hit());
  return place.value();
}

void Transport::store(Word* word, std::uint64_t value, std::memory_order order) {
  const Place place = node_.memory.find_word(word);
  lines_.write(place, sizeof(Word));
  timeline_.spend(Activity::software, lines_.hit());
  place.set_value(value);
  fence(order);
}

void Transport::fence(std::memory_order order) {
  if (order == seq_cst) lines_.fence();
}

template <class Update>
std::uint64_t Transport::atomically(Word* word, Update update) {
  const Place place = node_.memory.find_word(word);
  lines_.read_modify_write(place);
  const std::uint64_t previous = place.value();
  place.set_value(update(previous));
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

void Transport::move(const Place& to, const Place& from, std::size_t bytes, Activity activity,
                     Stores stores) {
  copies_.start({{&from, 1}, to, bytes, activity, stores});
  move_data(to, from, bytes);
  copies_.complete();
}

void Transport::copy(std::byte* to, ConstBytes from, Stores stores) {
  const std::size_t bytes = from.size();
  if (bytes == 0) return;
  const Place source = node_.memory.find(from.data(), bytes);
  const Place destination = node_.memory.find(to, bytes);
  // Most copies are of a header or a short payload, into or out of one line.
  if (destination.is_shared() && destination.fits_one_line(bytes) &&
      copies_.is_hot(source, bytes, /*writing=*/false)) {
    lines_.write(destination, bytes);
  } else if (source.is_shared() && source.fits_one_line(bytes) &&
             copies_.is_hot(destination, bytes, /*writing=*/true)) {
    lines_.read(source, bytes);
  } else {
    return move(destination, source, bytes, Activity::copy, stores);
  }
  copies_.report_payload(destination, source, bytes, Activity::copy);
  move_data(destination, source, bytes);
  timeline_.spend(Activity::software, copies_.time_in_l1(bytes));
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
  move(node_.memory.find(to, from.size()), node_.memory.find(from.data(), from.size()), from.size(),
       Activity::kernel_copy, Stores::plain);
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
