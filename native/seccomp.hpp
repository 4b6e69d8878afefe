// Detects a seccomp filter that kills a process for using CMA, as systemd's filters do by default.
#pragma once

namespace shmsim::native {

/// If a filter is in force, tries CMA once in a child process. This process keeps the result, and
/// children that it forks later inherit it.
void rehearse_cma();

/// Returns false unless `rehearse_cma` has found that CMA kills the caller.
bool cma_is_fatal();

}  // namespace shmsim::native
