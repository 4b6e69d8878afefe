// `shmsim record`
#include "shmsim/tools/record/record.hpp"

#include "command.hpp"

namespace shmsim::cli {
namespace {

Report record(const Invocation& invocation) {
  return record_application(invocation.words, invocation.output, invocation.text("mpi"));
}

}  // namespace

Command record_command() {
  return {
      .name = "record",
      .summary = "What does my application do?",
      .argument = {Argument::Kind::command_line, "COMMAND",
                   "After --, the command that starts the MPI job"},
      .own_options = {{"mpi", "MPICC",
                       "The library's compiler wrapper, or openmpi or mpich (default: that of the "
                       "command, or of mpirun)"}},
      .output_help = "The recording's directory, which must be new or empty",
      .product = Product::other,
      .description = "The program is not changed or recompiled. More ranks than cores are fine.",
      .examples = {"-o lj -- mpirun -np 16 --oversubscribe lmp -in in.lj",
                   "-o job --mpi mpicc -- ./job.sh"},
      .perform = record};
}

}  // namespace shmsim::cli
