#include "shmsim/sim/transport.hpp"

#include "shmsim/base/errors.hpp"
#include "shmsim/sim/operations.hpp"

namespace shmsim::sim {

using Kind = Operation::Kind;

Transport::Transport(Node& node, Kernel& kernel, int rank, Wires* wires)
    : node_(node),
      memory_(node.memory),
      timeline_(kernel, rank, node.options),
      lines_(node, timeline_),
      copies_(node, timeline_, lines_),
      single_word_(*this, 1),
      cycle_ps_(1000 / node.parameters.clock_ghz) {
  if (wires != nullptr) card_.emplace(*this, node, timeline_, *wires);
}

Bytes Transport::allocate(std::size_t bytes, Content content) {
  return memory_.allocate(rank(), bytes, content);
}

void Transport::deallocate(Bytes block) {
  if (timeline_.observer() != nullptr && block.data() != nullptr) {
    const Place place = memory_.find(block.data(), 0);
    if (place.allocation->holders == 1) tell_of(timeline_, Kind::free, relaxed, place, 0);
  }
  memory_.let_go(block);
}

Content Transport::content(const std::byte* address) const {
  const Place place = memory_.find(address, 0);
  return place.allocation != nullptr && place.data == nullptr ? Content::timing_only
                                                              : Content::real;
}

Bytes Transport::allocate_shared(const Group& group, std::size_t bytes, Home home,
                                 std::string_view label) {
  return memory_.allocate_shared(node_.residency, rank(), group, bytes, home, label);
}

std::uint64_t Transport::load(const Word* word, std::memory_order order) {
  const Place place = memory_.find_word(word);
  lines_.read(place, sizeof(Word));
  timeline_.spend(Activity::software, lines_.hit());
  const std::uint64_t value = place.value();
  report(timeline_, Kind::load, order, place);
  return value;
}

void Transport::store(Word* word, std::uint64_t value, std::memory_order order) {
  const Place place = memory_.find_word(word);
  lines_.write(place, sizeof(Word));
  timeline_.spend(Activity::software, lines_.hit());
  place.set_value(value);
  report(timeline_, Kind::store, order, place);
  if (order == seq_cst) lines_.fence();
}

void Transport::fence(std::memory_order order) {
  if (order == seq_cst) lines_.fence();
  report(timeline_, Kind::fence, order);
}

template <class Update>
std::uint64_t Transport::atomically(Word* word, std::memory_order order, Update update) {
  const Place place = memory_.find_word(word);
  lines_.read_modify_write(place);
  const std::uint64_t previous = place.value();
  const std::optional<std::uint64_t> next = update(previous);
  if (next) place.set_value(*next);
  report(timeline_, next ? Kind::update : Kind::load, order, place);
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
  const Place place = memory_.find(address, 0);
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
  const Place source = memory_.find(from.data(), bytes);
  const Place destination = memory_.find(to, bytes);
  report_pass(timeline_, {&source, 1}, destination, bytes);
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
  const std::array sources{memory_.find(left.data(), bytes), memory_.find(right.data(), bytes)};
  const Place destination = memory_.find(to, bytes);
  report_pass(timeline_, sources, destination, bytes);
  copies_.start({sources, destination, bytes, Activity::reduction});
  if (sources[0].data != nullptr && sources[1].data != nullptr && destination.data != nullptr) {
    reduction.apply(type, destination.data, sources[0].data, sources[1].data, bytes);
  }
  copies_.complete();
}

void Transport::copy_by_kernel(int target, RemoteAddress remote, std::byte* to, ConstBytes from) {
  if (!has_cma()) throw RunError("rank {} uses cross-memory attach, which is not allowed", rank());
  if (location(target).node != location(rank()).node) {
    throw RunError("rank {} uses cross-memory attach to rank {}, on another node", rank(), target);
  }
  if (from.empty()) return;
  copies_.pin_pages(target, memory_.find(AddressSpace::pointer_to(remote), from.size()),
                    from.size());
  const Place source = memory_.find(from.data(), from.size());
  const Place destination = memory_.find(to, from.size());
  report_pass(timeline_, {&source, 1}, destination, from.size());
  move(destination, source, from.size(), Activity::kernel_copy, Stores::plain);
}

void Transport::read_remote(Bytes to, int rank, RemoteAddress from) {
  copy_by_kernel(rank, from, to.data(), {AddressSpace::pointer_to(from), to.size()});
}

void Transport::write_remote(int rank, RemoteAddress to, ConstBytes from) {
  copy_by_kernel(rank, to, AddressSpace::pointer_to(to), from);
}

std::byte* Transport::map_remote(int /*rank*/, RemoteAddress address, std::size_t bytes) {
  const Parameters& machine = node_.parameters;
  const auto pages = static_cast<double>(divide_up(address.bits % page_bytes + bytes, page_bytes));
  timeline_.work_alone(Activity::kernel_copy,
                       nanoseconds(machine.xpmem_attach_ns + pages * machine.page_fault_ns));
  return AddressSpace::pointer_to(address);
}

}  // namespace shmsim::sim
