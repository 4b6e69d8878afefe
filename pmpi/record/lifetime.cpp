// A recording runs from the end of MPI_Init to the beginning of MPI_Finalize.
#include "recorder.hpp"
#include "shmsim/recording/parts.hpp"

namespace shmsim::pmpi {
namespace {

const std::uint32_t number_of_init = Recorder::add_function("MPI_Init");
const std::uint32_t number_of_finalize = Recorder::add_function("MPI_Finalize");

/// Never destroyed: a program may finalize MPI as it exits.
Recorder* recorder = nullptr;

void begin() {
  const char* directory = std::getenv(recording::directory_variable);
  if (directory == nullptr) return;
  recorder = new Recorder(directory);
  // A replay starts all ranks at once.
  PMPI_Barrier(MPI_COMM_WORLD);
  recorder->journal().enter(number_of_init);
  recorder->event().compute = {};
  recorder->journal().stop_clock();
  recorder->journal().leave();
  Recorder::at_hand = recorder;
}

}  // namespace

SHMSIM_AFTER_INIT(begin)

extern "C" int MPI_Finalize() try {
  if (recorder != nullptr) {
    Recorder::at_hand = nullptr;
    recorder->journal().enter(number_of_finalize);
    recorder->journal().stop_clock();
    recorder->journal().leave();
    recorder->finish();
  }
  return PMPI_Finalize();
} catch (const std::exception& error) {
  abort_job(error.what());
}

}  // namespace shmsim::pmpi
