// A seccomp filter may answer CMA by killing the caller, as systemd's do unless told otherwise.
#pragma once

namespace shmsim::native {

/// Under a filter, lets a child process try it, once. This process and its later children know.
void rehearse_cma();

/// False unless a rehearsal has shown it.
bool cma_is_fatal();

}  // namespace shmsim::native
