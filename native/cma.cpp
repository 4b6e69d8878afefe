#include "shmsim/native/cma.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <optional>

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"
#include "shmsim/base/process.hpp"
#include "shmsim/native/system.hpp"

namespace shmsim::native {
namespace {

/// Whether a seccomp filter kills a process for using CMA. Empty until a probe has run.
std::optional<bool> cma_is_fatal;

/// Returns false and sets `errno` on failure. It loops because one system call moves less than 2
/// GiB, and stops short at a bad page.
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

struct Peer {
  pid_t process;
  RemoteAddress token_at;
  Token token;
};

/// Returns 0 or an `errno`. If the peer is in another PID namespace, its id names a different
/// process here. Nothing is therefore written until the peer's token has been read from that
/// process.
int probe(const Peer& peer) {
  Token found = 0;
  if (!transfer(process_vm_readv, peer.process, writable_bytes_of(found), peer.token_at)) {
    return errno;
  }
  if (found != peer.token) return ESRCH;
  return transfer(process_vm_writev, peer.process, bytes_of(found), peer.token_at) ? 0 : errno;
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

void probe_seccomp() {
  if (cma_is_fatal.has_value() || prctl(PR_GET_SECCOMP) <= 0) return;
  const auto try_cma = [] {
    prctl(PR_SET_DUMPABLE, 0UL);
    process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0);
    process_vm_writev(getpid(), nullptr, 0, nullptr, 0, 0);
    return 0;
  };
  const int status = ChildProcess("a process", try_cma, ChildProcess::Fork::hidden).wait();
  cma_is_fatal = WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

Cma::Cma(const Job& job) {
  Token token = random_token();
  const std::vector<Peer> peers =
      job.exchange(Peer{getpid(), RemoteAddress::of(bytes_of(token).data()), token});
  for (const Peer& peer : peers) processes_.push_back(peer.process);
  // Each rank tries only its successor. Every rank is then a caller once and a target once, and the
  // ring closes only if all have the same credentials and PID namespace.
  const int refusal =
      cma_is_fatal.value_or(false) ? EPERM : probe(peers[(job.rank + 1) % job.size]);
  refusal_ = std::ranges::max(job.exchange(refusal));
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
