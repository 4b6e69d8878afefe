#include "shmsim/native/cma.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"
#include "shmsim/native/seccomp.hpp"

namespace shmsim::native {
namespace {

/// Returns false with `errno` set. One call moves under 2 GiB, and stops short at a bad page.
bool transfer(decltype(process_vm_readv)& system_call, pid_t process, ConstBytes local,
              RemoteAddress remote) {
  while (!local.empty()) {
    const iovec here{const_cast<std::byte*>(local.data()), local.size()};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it points into another process
    const iovec there{reinterpret_cast<void*>(remote.bits), local.size()};
    const ssize_t moved = system_call(process, &here, 1, &there, 1, 0);
    if (moved < 0) return false;
    local = local.subspan(moved);
    remote = remote + moved;
  }
  return true;
}

std::string_view likely_cause(int refusal) {
  int yama_scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> yama_scope;
  if (refusal == EPERM && yama_scope >= 2) {
    return "Yama forbids attaching; `sysctl kernel.yama.ptrace_scope=1` allows it";
  }
  if (prctl(PR_GET_SECCOMP) > 0) {
    return "a seccomp filter is in force; in a container, allow process_vm_readv and "
           "process_vm_writev, or add the capability SYS_PTRACE";
  }
  if (refusal == ENOSYS) return "the kernel was built without CONFIG_CROSS_MEMORY_ATTACH";
  return "ranks need the permission to ptrace each other";
}

}  // namespace

Cma::Cma(const Job& job) {
  // Fails only on a kernel without Yama, which has no such restriction to lift.
  prctl(PR_SET_PTRACER, static_cast<unsigned long>(job.ancestor));

  struct Target {
    pid_t process;
    RemoteAddress probe;
  };
  std::byte probe{};
  const std::vector<Target> targets = job.exchange(Target{getpid(), RemoteAddress::of(&probe)});
  for (const Target& target : targets) processes_.push_back(target.process);

  const Target next = targets[(job.rank + 1) % job.size];
  std::byte moved{};
  errno = EPERM;  // In case an attempt would be fatal, and none is made.
  const bool works = !cma_is_fatal() &&
                     transfer(process_vm_readv, next.process, {&moved, 1}, next.probe) &&
                     transfer(process_vm_writev, next.process, {&moved, 1}, next.probe);
  refusal_ = std::ranges::max(job.exchange(works ? 0 : errno));
}

void Cma::read(Bytes to, int rank, RemoteAddress from) const {
  if (!transfer(process_vm_readv, processes_[rank], to, from)) {
    fail(fmt::format("read {} bytes from rank {} by CMA", to.size(), rank));
  }
}

void Cma::write(int rank, RemoteAddress to, ConstBytes from) const {
  if (!transfer(process_vm_writev, processes_[rank], from, to)) {
    fail(fmt::format("write {} bytes to rank {} by CMA", from.size(), rank));
  }
}

std::string explain_cma_refusal(int refusal) {
  if (refusal == 0) return {};
  return fmt::format("{}: {}", std::strerror(refusal), likely_cause(refusal));
}

}  // namespace shmsim::native
