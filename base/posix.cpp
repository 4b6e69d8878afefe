#include "shmsim/base/posix.hpp"

#include <array>
#include <csignal>
#include <cstring>
#include <string>

#include <fcntl.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

/// Everything that the signal handler needs, prepared in advance.
struct SignalMessage {
  pid_t process = 0;
  std::string line;
  std::optional<int> status;
};
std::array<SignalMessage, NSIG> signal_messages;
std::array<std::byte, 256 * kib> handler_stack;  // Lets the handler run after a stack overflow.

void print_signal_message(int signal) {
  if (const SignalMessage& message = signal_messages[signal]; message.process == getpid()) {
    write_all(STDERR_FILENO, message.line);
    if (message.status) _exit(*message.status);
  }
  raise(signal);  // The handler has been reset.
}

}  // namespace

void fail(std::string_view what) {
  throw RunError("cannot {}: {}", what, std::strerror(errno));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> socket_pair(std::string_view what) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(what);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::pair<Descriptor, Descriptor> make_pipe(std::string_view what) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(what);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool read_some(int descriptor, std::string& text) {
  std::array<char, 4 * kib> buffer{};
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

bool write_all(int descriptor, std::string_view text) {
  return move_all(std::span(text),
                  [&](auto rest) { return write(descriptor, rest.data(), rest.size()); });
}

BlockedSignals::BlockedSignals(const std::vector<int>& signals) {
  sigemptyset(&set_);
  for (const int signal : signals) sigaddset(&set_, signal);
  sigprocmask(SIG_BLOCK, &set_, &former_mask_);
}

void set_signal_message(int signal, std::string_view message, std::optional<int> status) {
  if (std::signal(signal, SIG_DFL) == SIG_IGN) return void(std::signal(signal, SIG_IGN));
  // On a terminal, the cursor may stand behind a progress bar.
  const std::string_view new_line = isatty(STDERR_FILENO) == 1 ? "\n" : "";
  signal_messages[signal] = {getpid(), fmt::format("{}shmsim: {}\n", new_line, message), status};
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = print_signal_message;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  sigaction(signal, &action, nullptr);
}

}  // namespace shmsim
