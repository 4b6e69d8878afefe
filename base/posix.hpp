// Descriptors and signals. Each read or write is repeated until it is complete.
#pragma once

#include <cerrno>
#include <csignal>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

/// The same for a pipe. The end for reading comes first.
std::pair<Descriptor, Descriptor> make_pipe(std::string_view what);

/// Appends what one `read` gives. Returns false at the end of the file, or on an error.
bool read_some(int descriptor, std::string& text);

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

/// Blocks signals for as long as it exists, so that the process can wait for them.
class BlockedSignals {
 public:
  explicit BlockedSignals(const std::vector<int>& signals);
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { unblock(); }

  const sigset_t& set() const { return set_; }
  /// For a forked child, in which the destructor never runs.
  void unblock() const { sigprocmask(SIG_SETMASK, &former_mask_, nullptr); }

 private:
  sigset_t set_{};
  sigset_t former_mask_{};
};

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
