// Copies directly between two ranks' private buffers, either by the kernel (CMA) or through a
// mapping of the peer's memory (XPMEM). Mappings are expensive to create, so they are cached.
#pragma once

#include <map>

#include "shmsim/algorithms/config/messaging.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"

namespace shmsim {

template <Transport T>
class SingleCopy {
 public:
  SingleCopy(T& transport, const Messaging& messaging)
      : transport_(transport), chunk_(messaging.cma_chunk > 0 ? messaging.cma_chunk : SIZE_MAX) {
    if (messaging.cma && transport.has_cma()) protocol_ = Protocol::cma;
    if (messaging.xpmem && transport.has_xpmem()) protocol_ = Protocol::xpmem;
  }

  /// The protocol that a rendezvous uses. It is `copy` if neither CMA nor XPMEM is available.
  Protocol protocol() const { return protocol_; }

  void read(Bytes to, int peer, RemoteAddress from) {
    if (to.empty()) return;
    if (protocol_ == Protocol::xpmem) {
      transport_.copy(to.data(), {mapped(peer, from, to.size()), to.size()});
      return;
    }
    in_chunks(to,
              [&](Bytes chunk, std::size_t at) { transport_.read_remote(chunk, peer, from + at); });
  }

  void write(int peer, RemoteAddress to, ConstBytes from) {
    if (from.empty()) return;
    if (protocol_ == Protocol::xpmem) {
      transport_.copy(mapped(peer, to, from.size()), from);
      return;
    }
    in_chunks(from, [&](ConstBytes chunk, std::size_t at) {
      transport_.write_remote(peer, to + at, chunk);
    });
  }

  /// The peer's memory in this rank's address space. The protocol must be XPMEM.
  std::byte* mapped(int peer, RemoteAddress address, std::size_t bytes) {
    auto& known = mappings_[peer];
    if (const auto after = known.upper_bound(address.bits); after != known.begin()) {
      const auto& [start, mapping] = *std::prev(after);
      const std::size_t offset = address.bits - start;
      if (offset + bytes <= mapping.size()) return mapping.data() + offset;
    }
    return (known[address.bits] = {transport_.map_remote(peer, address, bytes), bytes}).data();
  }

 private:
  template <class Span, class Move>
  void in_chunks(Span whole, Move move) const {
    for (std::size_t at = 0; at < whole.size();) {
      const std::size_t bytes = std::min(chunk_, whole.size() - at);
      move(whole.subspan(at, bytes), at);
      at += bytes;
    }
  }

  T& transport_;
  Protocol protocol_ = Protocol::copy;
  std::size_t chunk_;
  std::map<int, std::map<std::uintptr_t, Bytes>> mappings_;  // By peer, then by address.
};

}  // namespace shmsim
