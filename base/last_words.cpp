#include "shmsim/base/last_words.hpp"

#include <array>
#include <csignal>
#include <string>

#include <fmt/core.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

/// Everything that the signal handler needs, prepared in advance.
struct LastWords {
  pid_t process = 0;
  std::string line;
  std::optional<int> status;
};
std::array<LastWords, NSIG> by_signal;
std::array<std::byte, 256 * kib> handler_stack;  // Lets the handler run after a stack overflow.

void on_signal(int signal) {
  if (const LastWords& words = by_signal[signal]; words.process == getpid()) {
    write_all(STDERR_FILENO, words.line);
    if (words.status) _exit(*words.status);
  }
  raise(signal);  // The handler has been reset.
}

}  // namespace

void set_last_words(int signal, std::string_view message, std::optional<int> status) {
  if (std::signal(signal, SIG_DFL) == SIG_IGN) return void(std::signal(signal, SIG_IGN));
  by_signal[signal] = {getpid(), fmt::format("shmsim: {}\n", message), status};
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  sigaction(signal, &action, nullptr);
}

}  // namespace shmsim
