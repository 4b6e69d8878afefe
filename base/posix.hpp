// Descriptors and child processes, with each system call repeated until it is complete.
#pragma once

#include <cerrno>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <sys/socket.h>
#include <sys/types.h>

namespace shmsim {

/// Throws RunError: "cannot <what>: <the text of errno>".
[[noreturn]] void fail(std::string_view what);

/// Owns a file descriptor, or nothing if its number is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Returns the two ends of a stream socket. Calls `fail(what)` if they cannot be created.
std::pair<Descriptor, Descriptor> socket_pair(std::string_view what);

/// Waits for a child to end, and returns its status.
int reap(pid_t child);

/// Repeats a read or a write until all bytes are transferred. Returns false if it fails, or if the
/// other end has closed.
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

/// Safe in a signal handler.
bool write_all(int descriptor, std::string_view text);

/// Sets the message that this process prints if the signal ends it. Its children print nothing.
/// After printing, it exits with `status` or, if none is given, is killed by the signal. Does
/// nothing if the signal is ignored.
void set_signal_message(int signal, std::string_view message, std::optional<int> status = {});

// Send and receive raw values through a socket. Both processes must come from the same build.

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
