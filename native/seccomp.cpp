#include "shmsim/native/seccomp.hpp"

#include <csignal>
#include <optional>

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"

namespace shmsim::native {
namespace {

std::optional<bool> is_fatal;

}  // namespace

void rehearse_cma() {
  if (is_fatal.has_value() || prctl(PR_GET_SECCOMP) <= 0) return;
  // Unlike `fork`, this runs none of the program's fork handlers and sends it no SIGCHLD.
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (child < 0) fail("start a process");
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0UL);
    process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0);
    process_vm_writev(getpid(), nullptr, 0, nullptr, 0, 0);
    _exit(0);
  }
  const int status = reap(child);
  is_fatal = WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

bool cma_is_fatal() {
  return is_fatal.value_or(false);
}

}  // namespace shmsim::native
