#include "shmsim/tools/replay/packing.hpp"

#include <bit>

#include "shmsim/tools/replay/tags.hpp"

namespace shmsim {
namespace {

/// The bytes of the application's buffer that are converted between two polls.
constexpr std::size_t lines_in_a_step = 64 * kib;

/// An ordinary variable is always in the cache, so a copy to or from it costs only the other side.
std::array<std::byte, lines_in_a_step> always_cached;

Match notice_match(int peer) {
  return {peer, internal_tag(TagRange::packing), 0};
}

}  // namespace

SpreadBuffer::SpreadBuffer(const Comm& comm, ReplayBuffers& buffers, std::uint64_t address,
                           std::size_t bytes, recording::BlockLayout layout)
    : endpoint_(comm.endpoint()),
      per_block_(comm.library().one_sided().segment),
      layout_(layout),
      bytes_(bytes),
      lines_(buffers.at(address, layout.footprint(bytes))) {}

Bytes SpreadBuffer::packed() {
  if (!packed_) packed_.emplace(endpoint_, bytes_, Content::timing_only);
  return *packed_;
}

void SpreadBuffer::in_steps(std::size_t bytes, auto move, auto touch) {
  const std::size_t block = layout_.block_bytes;
  const std::size_t step =
      std::max<std::size_t>(lines_in_a_step / layout_.footprint(block), 1) * block;
  bytes = std::min(bytes, bytes_);
  for (std::size_t done = 0; done < bytes; done += step) {
    const std::size_t data = std::min(step, bytes - done);
    const Bytes lines = lines_.subspan(layout_.footprint(done), layout_.footprint(data));
    move(lines.first(data), done);
    endpoint_.transport().charge({per_block_.count * static_cast<double>(divide_up(data, block))});
    touch(lines.subspan(data));
  }
}

void SpreadBuffer::pack(Bytes to, Request sending) {
  AnyTransport& transport = endpoint_.transport();
  in_steps(
      to.size(), [&](Bytes lines, std::size_t at) { transport.copy(to.data() + at, lines); },
      [&](Bytes gaps) {
        transport.copy(always_cached.data(), gaps);
        endpoint_.test(sending);
      });
}

void SpreadBuffer::unpack(ConstBytes from) {
  AnyTransport& transport = endpoint_.transport();
  in_steps(
      from.size(),
      [&](Bytes lines, std::size_t at) {
        transport.copy(lines.data(), from.subspan(at, lines.size()));
      },
      [&](Bytes gaps) {
        transport.copy(gaps.data(), std::span(always_cached).first(gaps.size()));
      });
}

Bytes PackingPipeline::cells_for(int peer, std::size_t bytes) {
  AnyTransport& transport = endpoint_.transport();
  const bool same_node = transport.location(peer).node == transport.location(transport.rank()).node;
  if (bytes <= messaging_.eager_limit || !same_node) return {};
  Bytes& cells = cells_[peer];
  if (cells.size() < bytes) cells = transport.allocate(std::bit_ceil(bytes), Content::timing_only);
  return cells.first(bytes);
}

std::pair<Request, Request> PackingPipeline::send(SpreadBuffer& data, Bytes cells, Match to,
                                                  SendMode mode) {
  const bool is_eager =
      mode == SendMode::blocking && cells.size() <= messaging_.blocking_eager_limit;
  const Request sending = endpoint_.start_send({}, to, is_eager ? mode : SendMode::synchronous);
  data.pack(cells, sending);
  charge_fragments(cells.size());
  return {sending, endpoint_.start_send({}, notice_match(to.peer), SendMode::nonblocking)};
}

void PackingPipeline::end_receive(int sender, std::size_t bytes) {
  charge_fragments(bytes);
  Request notice = endpoint_.start_receive({}, notice_match(sender));
  endpoint_.wait(notice);
}

void PackingPipeline::charge_fragments(std::size_t bytes) {
  const std::size_t fragment =
      std::max({messaging_.geometry.cell_bytes, messaging_.eager_limit, page_bytes});
  endpoint_.transport().charge(
      {messaging_.overheads.packet.count * static_cast<double>(divide_up(bytes, fragment))});
}

}  // namespace shmsim
