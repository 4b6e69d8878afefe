#include "shmsim/native/seccomp.hpp"

#include <csignal>
#include <optional>

#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/process.hpp"

namespace shmsim::native {
namespace {

std::optional<bool> is_fatal;

}  // namespace

void rehearse_cma() {
  if (is_fatal.has_value() || prctl(PR_GET_SECCOMP) <= 0) return;
  const auto try_cma = [] {
    prctl(PR_SET_DUMPABLE, 0UL);
    process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0);
    process_vm_writev(getpid(), nullptr, 0, nullptr, 0, 0);
    return 0;
  };
  const int status = ChildProcess("a process", try_cma, ChildProcess::Fork::hidden).wait();
  is_fatal = WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

bool cma_is_fatal() {
  return is_fatal.value_or(false);
}

}  // namespace shmsim::native
