// Whole values through a stream socket, between two processes of one build.
#pragma once

#include <cerrno>
#include <span>

#include <sys/socket.h>

namespace shmsim {

/// Repeats a `send` or a `recv` until all has moved. False if the other end is gone.
template <class Byte, class Move>
bool move_all(std::span<Byte> bytes, Move move) {
  while (!bytes.empty()) {
    const ssize_t moved = move(bytes);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes = bytes.subspan(moved);
  }
  return true;
}

template <class Item>
bool send_all(int socket, const Item* items, std::size_t count = 1) {
  return move_all(std::as_bytes(std::span(items, count)),
                  [&](auto rest) { return send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); });
}

template <class Item>
bool receive_all(int socket, Item* items, std::size_t count = 1) {
  return move_all(std::as_writable_bytes(std::span(items, count)),
                  [&](auto rest) { return recv(socket, rest.data(), rest.size(), 0); });
}

}  // namespace shmsim
