// The type-erased operations of a transport and its card that windows need. transport.hpp and
// card.hpp describe them. A rank has such an object only while it has a window.
#pragma once

#include "shmsim/algorithms/p2p/serving_endpoint.hpp"
#include "shmsim/algorithms/transport/card.hpp"

namespace shmsim::rma {

/// Whether a wait makes progress on messages.
enum class Waiting : std::uint8_t { without_progress, with_progress };

class Hardware {
 public:
  virtual ~Hardware() = default;

  virtual Bytes allocate_shared(const Group& group, std::size_t bytes, Home home,
                                std::string_view label) = 0;
  virtual void deallocate_shared(Bytes block) = 0;

  // Loads acquire, stores release, and the fence is a full one.
  virtual std::uint64_t load(const Word* word) = 0;
  virtual void store(Word* word, std::uint64_t value) = 0;
  virtual std::uint64_t apply(Word* word, Atomic atomic) = 0;
  virtual std::uint64_t wait_while(const Word* word, std::uint64_t value, Waiting waiting) = 0;
  virtual void fence() = 0;

  virtual void copy(std::byte* to, ConstBytes from) = 0;
  /// to = to op operand
  virtual void combine(std::byte* to, ConstBytes operand, Type type,
                       const Reduction& reduction) = 0;
  virtual void read_remote(Bytes to, int rank, RemoteAddress from) = 0;
  virtual void write_remote(int rank, RemoteAddress to, ConstBytes from) = 0;
  /// Null without XPMEM.
  virtual std::byte* map_remote(int rank, RemoteAddress address, std::size_t bytes) = 0;

  // Only in a job on several nodes.
  virtual void register_pages(std::size_t pages) = 0;
  virtual void post(const RemoteAccess& access) = 0;
};

}  // namespace shmsim::rma
