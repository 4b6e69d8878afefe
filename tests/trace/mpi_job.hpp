// Scripts that start real MPI jobs.
#pragma once

#include "support/program.hpp"

namespace shmsim::test {

/// For TEMPLATE_TEST_CASE, which makes a test for each MPI. One can then be skipped alone.
struct OpenMpi {
  static constexpr const char* name = "openmpi";
};
struct Mpich {
  static constexpr const char* name = "mpich";
};

/// Runs commands that can use `$mpirun`, the library `$collectives`, and a variable for each
/// program of this folder. Skips the test if that MPI is missing.
inline std::optional<Ending> mpi_shell(const std::string& mpi, const std::string& commands) {
  if (!std::filesystem::exists(SHMSIM_TEST_PROGRAMS "/repertoire_" + mpi) ||
      shell("command -v mpirun." + mpi).status != 0) {
    skip(mpi + " and no sanitizers");
    return std::nullopt;
  }
  return shell(fmt::format(R"(set -e
allow_mpi; export OMPI_MCA_rmaps_base_oversubscribe=1
mpirun=mpirun.{0} repertoire='{1}/repertoire_{0}' unusual_jobs='{1}/unusual_jobs_{0}'
bindings='{1}/bindings_{0}' random_calls='{1}/random_calls_{0}' rarer_calls='{1}/rarer_calls_{0}'
kernels='{1}/kernels_{0}'
module_host='{1}/module_host' module='{1}/libmodule_{0}.so' tool='{1}/libtool_{0}.so'
collectives="${{shmsim%/*}}/libshmsim-collectives-{0}.so"
{2})",
                           mpi, SHMSIM_TEST_PROGRAMS, commands));
}

}  // namespace shmsim::test
