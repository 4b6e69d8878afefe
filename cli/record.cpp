// `shmsim record`
#include "shmsim/scenarios/replay/record.hpp"

#include "command.hpp"

namespace shmsim {
namespace {

Report record(const Invocation& invocation) {
  std::optional<Mpi> mpi;
  invocation.read_each("mpi",
                       [&](const auto& text) { mpi = parse_enum<Mpi>("MPI", text, mpi_names); });
  return record_application(invocation.words, invocation.output, mpi);
}

}  // namespace

Command record_command() {
  return {"record",
          "What does my application do?",
          command_argument,
          "After --, the command that starts the MPI job",
          {},
          R"(The program is not changed or recompiled. More ranks than cores are fine.

Examples:
  shmsim record -o lj -- mpirun -np 16 --oversubscribe lmp -in in.lj
  shmsim record -o job --mpi mpich -- ./job.sh)",
          record,
          {{"mpi", "NAME", "openmpi or mpich (default: that of the command, or of mpirun)"}},
          "The recording's directory, which must be new or empty"};
}

}  // namespace shmsim
