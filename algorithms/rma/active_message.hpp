// The wire format of the `message` path. O is the origin, and T is the target, which serves
// requests in order.
//
//   O: a request   [the target's offsets, if the datatype is derived]   [data that does not fit]
//   T: the result, or an empty acknowledgement
#pragma once

#include <array>

#include "shmsim/algorithms/rma/operation.hpp"

namespace shmsim::rma {

/// The tags that are used on a window's private communicator.
enum Tag : std::uint8_t { request_tag, body_tag, reply_tag, grant_tag, post_tag, complete_tag };

struct ActiveMessage {
  enum class Subject : std::uint8_t { operation, lock, unlock };

  struct Header {
    Subject subject = Subject::operation;
    Lock lock = Lock::shared;
    Operation::Kind kind = Operation::Kind::put;
    Update update = Update::replace;
    Type type = Type::int8;
    bool has_data : 1 = false;
    bool fetches : 1 = false;
    bool compares : 1 = false;
    std::size_t offset = 0;
    std::size_t bytes = 0;
    /// The expected value of a compare-and-swap. Otherwise the number of segments of a derived
    /// datatype, or 0.
    std::uint64_t detail = 0;
  };

  Header header;
  std::array<std::byte, 512> inline_data;

  std::size_t segments() const { return header.compares ? 0 : header.detail; }
  bool holds_data() const { return header.has_data && header.bytes <= inline_data.size(); }
  Bytes data() { return Bytes(inline_data).first(holds_data() ? header.bytes : 0); }
  ConstBytes message() { return bytes_of(*this).first(sizeof header + data().size()); }
};

}  // namespace shmsim::rma
