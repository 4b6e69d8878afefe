// `shmsim record`
#include "shmsim/tools/record/record.hpp"

#include "command.hpp"

namespace shmsim::cli {
namespace {

Report record(const Invocation& invocation) {
  return record_application(invocation.words, invocation.output,
                            invocation.choice<Mpi>("mpi", mpi_names));
}

}  // namespace

Command record_command() {
  return {
      .name = "record",
      .summary = "What does my application do?",
      .argument = {Argument::Kind::command_line, "COMMAND",
                   "After --, the command that starts the MPI job"},
      .own_options = {{"mpi", "NAME",
                       "openmpi or mpich (default: that of the command, or of mpirun)",
                       words_of(mpi_names)}},
      .output_help = "The recording's directory, which must be new or empty",
      .product = Product::other,
      .description = "The program is not changed or recompiled. More ranks than cores are fine.",
      .examples = {"-o lj -- mpirun -np 16 --oversubscribe lmp -in in.lj",
                   "-o job --mpi mpich -- ./job.sh"},
      .perform = record};
}

}  // namespace shmsim::cli
