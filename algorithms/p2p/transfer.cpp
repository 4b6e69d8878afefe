#include "shmsim/algorithms/p2p/transfer.hpp"

#include "shmsim/algorithms/transport.hpp"

namespace shmsim {

std::string Transfer::describe() const {
  const std::string peer =
      match.peer == any_source ? "any rank" : fmt::format("rank {}", match.peer);
  std::string tag = fmt::format("tag {}", match.tag);
  if (match.tag == any_tag) tag = "any tag";
  if (match.tag < any_tag) tag = "in a collective";
  if (!sending) return fmt::format("a message from {} ({})", peer, tag);
  return fmt::format("{} to receive {} bytes ({})", peer, buffer.size(), tag);
}

void Transfer::refuse_truncation() const {
  throw LengthError("a message of {} bytes from rank {} was truncated: its receive has room for {}",
                    length, match.peer, buffer.size());
}

}  // namespace shmsim
