// Owns a block of a rank's private memory, like a buffer that an application allocates.
#pragma once

#include "shmsim/algorithms/endpoint.hpp"

namespace shmsim {

class PrivateBlock : public Bytes {
 public:
  PrivateBlock(Endpoint& endpoint, std::size_t bytes, Content content)
      : Bytes(endpoint.allocate(bytes, content)), endpoint_(endpoint) {}
  PrivateBlock(const PrivateBlock&) = delete;
  PrivateBlock& operator=(const PrivateBlock&) = delete;
  ~PrivateBlock() { endpoint_.deallocate(*this); }

 private:
  Endpoint& endpoint_;
};

/// Reads and writes every byte, and leaves its value as it was.
inline void rewrite(Endpoint& endpoint, Bytes buffer) {
  endpoint.combine(buffer.data(), buffer, buffer, Type::int8, Operator::max);
}

}  // namespace shmsim
