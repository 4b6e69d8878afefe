#include "shmsim/scenarios/benchmarks/payload.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>

#include <boost/container_hash/hash.hpp>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

constexpr int everyone = CallSpec::everyone;
constexpr int garbage = 0xA5;

// The test data is arbitrary but repeatable, and cheap enough to check megabytes from every rank.
// Each vector repeats a period of elements, so the expected reduction of long vectors follows from
// their periods alone.

/// A prime, so that a misplaced block or chunk never looks correct.
constexpr std::size_t period_elements = 1021;
/// Every period is a slice of one table, and starts at one of this many elements.
constexpr std::size_t period_starts = 8191;

template <class Element>
ConstBytes table_of() {
  static const std::vector<Element> table = [] {
    std::mt19937_64 random;
    std::vector<Element> values(period_starts + period_elements);
    std::ranges::generate(values, [&] {
      if constexpr (std::is_integral_v<Element>) return static_cast<Element>(random());
      // The sum of 4096 ranks stays below 2^24, up to which a float is exact.
      return static_cast<Element>(static_cast<int>(random() % 8001) - 4000);
    });
    return values;
  }();
  return std::as_bytes(std::span(table));
}

ConstBytes table_of(Type type) {
  switch (type) {
    case Type::float32: return table_of<float>();
    case Type::float64: return table_of<double>();
    default: return table_of<std::uint64_t>();
  }
}

/// One period of the vector that rank `from` sends to rank `to`. Floating-point values are small
/// whole numbers, so that their sum does not depend on the order of addition.
ConstBytes period_of(Type type, int from, int to, std::uint32_t seed) {
  std::size_t hash = seed;
  boost::hash_combine(hash, from);
  boost::hash_combine(hash, to);
  return table_of(type).subspan(hash % period_starts * size_of(type),
                                period_elements * size_of(type));
}

/// Fills `to` with copies of `period`, starting `skipped` bytes into the repeated sequence.
void tile(Bytes to, ConstBytes period, std::size_t skipped = 0) {
  for (ConstBytes rest = period.subspan(skipped % period.size()); !to.empty(); rest = period) {
    const std::size_t count = std::min(to.size(), rest.size());
    std::memcpy(to.data(), rest.data(), count);
    to = to.subspan(count);
  }
}

/// Uninitialised host memory, whose pages cost nothing until they are touched.
class Staging {
 public:
  explicit Staging(std::size_t bytes)
      : memory_(std::allocator<std::byte>().allocate(bytes), bytes) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { std::allocator<std::byte>().deallocate(memory_.data(), memory_.size()); }

  Bytes bytes() const { return memory_; }

 private:
  Bytes memory_;
};

bool contains(Extent extent, std::size_t offset) {
  return offset >= extent.offset && offset < extent.end();
}

}  // namespace

Payload::Payload(const CallSpec& spec, int rank, int ranks) : spec_(spec) {
  if (reduces(spec.collective)) {
    describe_reduction(rank, ranks);
  } else {
    describe_movement(rank, ranks);
  }
  place_buffers(rank);
}

Payload::Payload(std::size_t bytes, std::optional<int> sent, std::optional<int> received) {
  if (sent) inputs_ = {{{0, bytes}, *sent}};
  if (received) outputs_ = {{{0, bytes}, *received}};
  place_buffers(0);
}

Payload Payload::of_messages(std::size_t bytes, std::span<const int> sent,
                             std::span<const int> received) {
  const auto back_to_back = [bytes](std::span<const int> messages) {
    std::vector<Piece> pieces;
    for (const int contents : messages)
      pieces.push_back({{pieces.size() * bytes, bytes}, contents});
    return pieces;
  };
  Payload payload;
  payload.inputs_ = back_to_back(sent);
  payload.outputs_ = back_to_back(received);
  payload.place_buffers(0);
  return payload;
}

void Payload::describe_reduction(int rank, int ranks) {
  Extent vector{0, spec_.bytes};
  Extent kept = vector;
  if (scatters_result(spec_.collective)) {
    vector.bytes = 0;
    for (int to = 0; to < ranks; ++to) {
      const Extent block{vector.bytes, block_bytes(everyone, to)};
      if (spec_.block_bytes) in_blocks_.push_back(block);
      if (to == rank) kept = block;
      vector.bytes += block.bytes;
    }
  }
  inputs_ = {{vector, rank}};
  if (spec_.collective == Collective::reduce && rank != spec_.root) return;
  int reduced = ranks;
  if (spec_.collective == Collective::scan) reduced = rank + 1;
  if (spec_.collective == Collective::exscan) reduced = rank;
  if (reduced == 0) return;
  outputs_ = {{.extent = {0, kept.bytes}, .reduced = reduced, .skipped = kept.offset}};
}

void Payload::describe_movement(int rank, int ranks) {
  const int root = spec_.root;
  const auto block = [&](int from, int to) { return Piece{{0, block_bytes(from, to)}, from, to}; };
  const auto one_block = [&](int from, int to) { return std::vector{block(from, to)}; };
  const auto blocks_for_each = [&] {
    return lay_blocks(ranks, in_blocks_, [&](int to) { return block(rank, to); });
  };
  const auto blocks_from_each = [&](int to) {
    return lay_blocks(ranks, out_blocks_, [&](int from) { return block(from, to); });
  };

  switch (spec_.collective) {
    case Collective::bcast:
      if (rank == root) inputs_ = one_block(root, everyone);
      outputs_ = one_block(root, everyone);
      spec_.in_place = true;
      break;
    case Collective::gather:
      inputs_ = one_block(rank, everyone);
      if (rank == root) outputs_ = blocks_from_each(everyone);
      break;
    case Collective::allgather:
      inputs_ = one_block(rank, everyone);
      outputs_ = blocks_from_each(everyone);
      break;
    case Collective::scatter:
      if (rank == root) inputs_ = blocks_for_each();
      outputs_ = one_block(root, rank);
      break;
    case Collective::alltoall:
      inputs_ = blocks_for_each();
      outputs_ = blocks_from_each(rank);
      break;
    default: break;
  }
}

std::size_t Payload::block_bytes(int from, int to) const {
  return spec_.block_bytes ? spec_.block_bytes(from, to) : spec_.bytes;
}

std::vector<Payload::Piece> Payload::lay_blocks(int ranks, std::vector<Extent>& extents,
                                                const std::function<Piece(int)>& block_of) const {
  const bool varying = static_cast<bool>(spec_.block_bytes);
  std::vector<Piece> blocks(ranks);
  extents.resize(varying ? ranks : 0);
  std::size_t offset = 0;
  for (int position = 0; position < ranks; ++position) {
    const int rank = varying && spec_.reversed ? ranks - 1 - position : position;
    blocks[rank] = block_of(rank);
    blocks[rank].extent.offset = offset;
    if (varying) extents[rank] = blocks[rank].extent;
    offset = blocks[rank].extent.end() + (varying ? spec_.margin : 0);
  }
  return blocks;
}

void Payload::place_buffers(int rank) {
  const std::size_t margin = spec_.margin;
  const auto length = [](const std::vector<Piece>& pieces) {
    std::size_t end = 0;
    for (const Piece& piece : pieces) end = std::max(end, piece.extent.end());
    return end;
  };
  in_ = {margin, length(inputs_)};
  out_ = {margin, length(outputs_)};

  // In a rooted collective, only the root can work in place.
  if (rooted(spec_.collective) && rank != spec_.root) spec_.in_place = false;
  if (!spec_.in_place) {
    out_.offset += round_up(in_.end() + margin, page_bytes);
  } else if (inputs_.size() < outputs_.size()) {
    in_.offset += outputs_[rank].extent.offset;
  } else if (outputs_.size() < inputs_.size()) {
    out_.offset += inputs_[rank].extent.offset;
  }
  bytes_ = std::max(page_bytes, round_up(std::max(in_.end(), out_.end()) + margin, page_bytes));
}

Bytes Payload::buffer(Extent extent, Bytes memory) const {
  // As in MPI, a buffer that is not used may be null.
  return extent.bytes == 0 && !spec_.in_place ? Bytes() : extent.of(memory);
}

Call Payload::call(Bytes memory) const {
  const auto blocks = [&](const std::vector<Extent>& extents) {
    return spec_.block_bytes ? Blocks::varying(extents) : Blocks::equal(spec_.bytes);
  };
  const Bytes from = in(memory);
  const Bytes to = out(memory);
  const Type type = spec_.type;
  const Reduction reduction = spec_.reduction;
  switch (spec_.collective) {
    case Collective::barrier: break;
    case Collective::bcast: return Call::bcast(to, type, spec_.root);
    case Collective::reduce: return Call::reduce(from, to, type, reduction, spec_.root);
    case Collective::allreduce: return Call::allreduce(from, to, type, reduction);
    case Collective::scan: return Call::scan(from, to, type, reduction);
    case Collective::exscan: return Call::exscan(from, to, type, reduction);
    case Collective::reduce_scatter_block:
      return Call::reduce_scatter_block(from, to, type, reduction);
    case Collective::reduce_scatter:
      return Call::reduce_scatter(from, blocks(in_blocks_), to, type, reduction);
    case Collective::gather: return Call::gather(from, to, blocks(out_blocks_), spec_.root);
    case Collective::scatter: return Call::scatter(from, blocks(in_blocks_), to, spec_.root);
    case Collective::allgather: return Call::allgather(from, to, blocks(out_blocks_));
    case Collective::alltoall:
      return spec_.in_place ? Call::alltoall_in_place(to, blocks(out_blocks_))
                            : Call::alltoall(from, blocks(in_blocks_), to, blocks(out_blocks_));
  }
  return Call::barrier();
}

void Payload::write(const std::vector<Piece>& pieces, Bytes buffer, std::uint32_t seed) const {
  const Type type = spec_.type;
  for (const Piece& piece : pieces) {
    const ConstBytes first = period_of(type, piece.from, piece.to, seed);
    if (piece.reduced == 0) {
      tile(piece.extent.of(buffer), first);
      continue;
    }
    std::vector<std::byte> result(std::min(first.size(), piece.skipped + piece.extent.bytes));
    if (result.empty()) continue;
    tile(result, first);
    for (int from = 1; from < piece.reduced; ++from) {
      spec_.reduction.apply(type, result.data(), result.data(),
                            period_of(type, from, piece.to, seed).data(), result.size());
    }
    tile(piece.extent.of(buffer), result, piece.skipped);
  }
}

void Payload::write_input(Bytes image, std::uint32_t seed) const {
  std::memset(image.data(), garbage, image.size());
  write(inputs_, in_.of(image), seed);
}

// Timing-only memory gets the same copies, so that the caches are left in the same state.
void Payload::fill(Endpoint& endpoint, Bytes memory, std::uint32_t seed) const {
  const bool real = endpoint.transport().content(memory.data()) == Content::real;
  const Staging image(real ? bytes_ : 0);
  if (real) write_input(image.bytes(), seed);
  // Nothing is read for timing-only memory, so all simulated ranks can share one source.
  constexpr std::size_t part_bytes = 16 * mib;
  static const Staging unread(part_bytes);
  const Staging own(real ? std::min(memory.size(), part_bytes) : 0);
  const Bytes staging = real ? own.bytes() : unread.bytes();
  for (std::size_t done = 0; done < memory.size(); done += staging.size()) {
    const Bytes part = staging.first(std::min(staging.size(), memory.size() - done));
    if (real) tile(part, image.bytes(), done);
    endpoint.copy(memory.data() + done, part);
  }
}

void Payload::check(Endpoint& endpoint, ConstBytes memory, std::uint32_t seed) const {
  const Staging staging(2 * bytes_);
  const Bytes found = staging.bytes().first(bytes_);
  const Bytes right = staging.bytes().last(bytes_);
  endpoint.copy(found.data(), memory.first(bytes_));
  write_input(right, seed);
  if (spec_.in_place && scatters_result(spec_.collective)) {
    // The input beyond the result is left undefined.
    std::ranges::copy(in_.of(found), in_.of(right).begin());
  }
  write(outputs_, out_.of(right), seed);
  if (std::memcmp(found.data(), right.data(), bytes_) == 0) return;

  const std::size_t at = std::ranges::mismatch(found, right).in1 - found.begin();
  std::string place = "a byte outside the buffers";
  if (contains(in_, at)) place = fmt::format("byte {} of the input", at - in_.offset);
  if (contains(out_, at)) place = fmt::format("byte {} of the output", at - out_.offset);
  const int value = std::to_integer<int>(found[at]);
  throw WrongResult(
      fmt::format("{} is {:#04x}{}, and should be {:#04x}", place, value,
                  value == garbage ? " (as before the call)" : "", std::to_integer<int>(right[at])),
      memory.data() + at);
}

}  // namespace shmsim
