#include "shmsim/base/process.hpp"

#include <algorithm>
#include <csignal>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"

namespace shmsim {
namespace {

/// The child must neither unwind into the frames that it copied from its parent, nor run the
/// parent's exit handlers and flush its streams.
[[noreturn]] void run_child(const std::function<int()>& body, pid_t parent) noexcept {
  set_parent_death_signal(SIGKILL);
  // The parent may have died before that call.
  _exit(getppid() == parent ? body() : 1);
}

bool redirect(Redirection one) {
  // `dup2` does nothing if the numbers are equal, which would leave close-on-exec set.
  return dup2(one.from, one.to) >= 0 && fcntl(one.to, F_SETFD, 0) == 0;
}

}  // namespace

ChildProcess::ChildProcess(std::string_view what, const std::function<int()>& body, Fork how) {
  const pid_t parent = getpid();
  id_ = how == Fork::normal ? fork() : static_cast<pid_t>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (id_ < 0) fail(fmt::format("start {}", what));
  if (id_ == 0) run_child(body, parent);
}

ChildProcess::~ChildProcess() {
  send(SIGKILL);
  if (*this) wait();
}

void ChildProcess::send(int signal) const {
  if (*this) kill(id_, signal);
}

int ChildProcess::wait(rusage* usage) {
  int status = 0;
  while (wait4(id_, &status, __WALL, usage) < 0 && errno == EINTR) {
  }
  id_ = -1;
  return status;
}

std::optional<int> ChildProcess::try_wait() {
  int status = 0;
  if (waitpid(id_, &status, __WALL | WNOHANG) == 0) return std::nullopt;
  id_ = -1;
  return status;
}

std::string ending_of(int status) {
  return WIFSIGNALED(status) ? fmt::format("ended by signal {}", WTERMSIG(status))
                             : fmt::format("ended with status {}", WEXITSTATUS(status));
}

void set_parent_death_signal(int signal) {
  prctl(PR_SET_PDEATHSIG, static_cast<unsigned long>(signal));
}

ChildProcess start_program(std::vector<std::string> words,
                           const std::vector<Redirection>& redirections) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  // The child sends errno through this socket if it fails. A successful `exec` closes it.
  auto errors = socket_pair("start " + words.front());
  ChildProcess child(words.front(), [&] {
    set_parent_death_signal(SIGTERM);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (std::ranges::all_of(redirections, redirect)) execvp(arguments.front(), arguments.data());
    const int error = errno;
    send_all(errors.second.number(), &error);
    return 1;
  });
  errors.second = Descriptor();
  if (int error = 0; receive_all(errors.first.number(), &error)) {
    errno = error;
    fail("start " + words.front());
  }
  return child;
}

}  // namespace shmsim
