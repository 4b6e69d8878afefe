// `calibrate --mpi` and `validate --mpi`.
#include "support.hpp"

namespace shmsim::test {
namespace {

// Runs of two ranks would be dropped whenever the host moves its virtual cores.
TEST_CASE("a calibrated host has the library's threshold, its overheads, and then its errors") {
  const auto ending = shell_with_mpi(R"(
    export OMPI_MCA_btl_vader_eager_limit=16384
    "$shmsim" validate --mpi mpicc.openmpi --ranks 1 --op allreduce --bytes 8..64K --runs 1 --save here.toml >/dev/null || exit
    unset OMPI_MCA_btl_vader_eager_limit
    grep -A1 '^\[settings' here.toml
    sed -n '/^\[overheads."openmpi-4.1"/,/^$/p' here.toml | grep -c -e ^send_cycles -e ^receive_cycles
    predict() { "$shmsim" simulate --machine here.toml --library openmpi-4.1 --bytes 12K "$@"; }
    predict --op bcast --ranks 2 | grep -o eager
    predict --op allreduce --ranks 1 | grep -o 'this machine was measured with this library')");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->out ==
        "[settings.\"openmpi-4.1\"]\nbtl_vader_eager_limit = \"16384\"\n2\neager\n"
        "this machine was measured with this library\n");
}

}  // namespace
}  // namespace shmsim::test
