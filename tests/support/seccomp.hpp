// Filters system calls, as a container's runtime might. A filter cannot be removed, so use it in a
// child process.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "support/expect.hpp"

namespace shmsim::test {

inline void filter_system_calls(std::vector<sock_filter> filter) {
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  expect(prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0);
  expect(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

/// From now on, the system call gets that answer in this process and its descendants.
inline void deny_system_call(unsigned number, unsigned answer = SECCOMP_RET_ERRNO | EPERM) {
  filter_system_calls({{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                       {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, number},
                       {BPF_RET | BPF_K, 0, 0, answer},
                       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}});
}

/// From now on, the process dies if it lets any other process than `allowed` trace it.
inline void restrict_ptracer(std::optional<pid_t> allowed = {}) {
  const auto load = [](unsigned at) { return sock_filter{BPF_LD | BPF_W | BPF_ABS, 0, 0, at}; };
  constexpr std::uint16_t if_equal = BPF_JMP | BPF_JEQ | BPF_K;
  const std::uint8_t skip_the_kill = allowed ? 1 : 0;
  filter_system_calls({load(offsetof(seccomp_data, nr)),
                       {if_equal, 0, 5, SYS_prctl},
                       load(offsetof(seccomp_data, args[0])),
                       {if_equal, 0, 3, PR_SET_PTRACER},
                       load(offsetof(seccomp_data, args[1])),
                       {if_equal, skip_the_kill, 0, static_cast<unsigned>(allowed.value_or(0))},
                       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS},
                       {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}});
}

}  // namespace shmsim::test
