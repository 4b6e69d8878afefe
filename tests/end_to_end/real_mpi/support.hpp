// Runs the program with `--mpi` and Debian's two libraries. No test asserts on a real time.
#pragma once

#include "support/program.hpp"
#include "support/skip.hpp"

namespace shmsim::test {

/// Runs the commands, or skips the test and returns nothing.
inline std::optional<Ending> shell_with_mpi(const std::string& commands) {
  need_no_sanitizers();
  if (shell("command -v mpicc.openmpi && command -v mpicc.mpich && [ $(nproc) -ge 2 ]").status !=
      0) {
    skip("Open MPI, MPICH and two cores");
    return std::nullopt;
  }
  return shell("allow_mpi\n" + commands);
}

/// Writes `./fake`, a launcher that lets Open MPI describe itself, but makes up the time of each
/// case. `time_us` is shell code that sets `us` from `$op`, `$bytes`, `$barriers` and `$rules`.
inline std::string fake_launcher(std::string_view time_us) {
  return here_document("fake", fmt::format(R"sh(#!/bin/sh
case "$*" in *describe) exec mpiexec.openmpi "$@" ;; esac
rules=$OMPI_MCA_coll_tuned_dynamic_rules_filename
printf '@shmsim host %s\n@shmsim ranks 2 2\n' "$(uname -n)"
for word; do
  case $word in
    op=* | bytes=* | barriers=*) eval "$word" ;;
    time) {}
      printf '@shmsim calls 9\n@shmsim latency 1 1\n@shmsim cpu_share 1 1\n@shmsim compute_us 0 0\n'
      printf '@shmsim pure_us 0 0\n@shmsim call_us %s %s\n' $us $us ;;
  esac
done
)sh",
                                           time_us)) +
         "chmod +x fake\n";
}

}  // namespace shmsim::test
