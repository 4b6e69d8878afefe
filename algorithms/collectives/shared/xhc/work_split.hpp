// How XHC divides the arithmetic of a reduction among the members of a group.
//
// The vector is dealt out in rounds of one chunk for each worker. A leader also has work in the
// next group, so by default it is a worker only in the first round and in the top group.
#pragma once

#include <cstdint>
#include <vector>

#include "shmsim/algorithms/call.hpp"

namespace shmsim::collectives {

struct XhcWorkSplit {
  /// Where a leader is a worker too.
  enum class Assist : std::uint8_t { none, top, first, top_and_first, all };

  std::size_t chunk;
  /// Shrinks the chunks of a short round so that more workers take part, but not below `min_chunk`.
  bool uniform;
  std::size_t min_chunk;
  Assist assist;

  struct Worker {
    int member;  ///< The leader is member 0.
    int members;
    bool in_top_group;
  };

  /// Replaces `chunks` with the parts of the vector that `worker` combines, in order.
  void assign(std::vector<Extent>& chunks, Worker worker, std::size_t bytes,
              std::size_t element_bytes) const;
};

}  // namespace shmsim::collectives
