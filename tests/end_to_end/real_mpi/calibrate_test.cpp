// `calibrate --mpi` and `validate --mpi`.
#include "support.hpp"

namespace shmsim::test {
namespace {

TEST_CASE("a calibrated host has the library's threshold, its overheads, and then its errors") {
  const auto ending = shell_with_mpi(R"(
    export OMPI_MCA_btl_vader_eager_limit=16384
    "$shmsim" validate --mpi mpicc.openmpi --op bcast --bytes 8..64K --runs 1 --save here.toml >/dev/null || exit
    unset OMPI_MCA_btl_vader_eager_limit
    grep -A1 '^\[settings' here.toml
    sed -n '/^\[overheads."openmpi-4.1"/,/^$/p' here.toml | grep -c -e ^send_cycles -e ^receive_cycles
    "$shmsim" simulate --machine here.toml --library openmpi-4.1 --op bcast --bytes 12K >predicted
    grep -o -e eager -e 'this machine was measured with this library' predicted)");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->out ==
        "[settings.\"openmpi-4.1\"]\nbtl_vader_eager_limit = \"16384\"\n2\neager\n"
        "this machine was measured with this library\n");
}

}  // namespace
}  // namespace shmsim::test
