// Filters system calls, as a container's runtime might. There is no way back, so use it in a child
// process.
#pragma once

#include <cerrno>
#include <cstddef>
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

}  // namespace shmsim::test
