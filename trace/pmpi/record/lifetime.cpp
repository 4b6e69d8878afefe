// A recording runs from the end of MPI_Init until MPI_Finalize has run the application's callbacks.
#include "recorder.hpp"
#include "shmsim/trace/recording/files.hpp"
#include "threads.hpp"

namespace shmsim::pmpi {
namespace {

const std::uint32_t number_of_init = Recorder::add_function("MPI_Init");
const std::uint32_t number_of_finalize = Recorder::add_function("MPI_Finalize");

/// Never destroyed: a program may finalize MPI as it exits.
Recorder* job_recorder = nullptr;

/// The number of busy threads. It is set once the last event is written.
std::optional<std::uint64_t> busy_threads;

void end() {
  if (busy_threads) return;
  Recorder::active = nullptr;
  job_recorder->log().end(number_of_finalize);
  busy_threads = count_busy_threads(job_recorder->log().computed());
}

void begin(const std::filesystem::path& directory) {
  int job = ask(REAL(Comm_rank), MPI_COMM_WORLD) == 0 ? recording::claim_job(directory) : 0;
  REAL(Bcast)(&job, 1, MPI_INT, 0, MPI_COMM_WORLD);
  // The recorder's own thread is no more the application's than the library's are.
  const Override inside(Recorder::inside_library, true);
  job_recorder = new Recorder(recording::directory_of_job(directory, job));
  // Synchronise the ranks, because a replay starts them all at the same time.
  REAL(Barrier)(MPI_COMM_WORLD);
  at_finalize(end);
  start_counting_threads();
  job_recorder->log().begin(number_of_init);
  Recorder::active = job_recorder;
}

constexpr auto initialize = initializing([](auto real, auto... arguments) {
  const int result = call_composite(real, arguments...);
  const char* directory = std::getenv(recording::directory_variable);
  if (result == MPI_SUCCESS && directory != nullptr) begin(directory);
  return result;
});

constexpr auto finalize = [](auto real) {
  if (job_recorder == nullptr) return real();
  try {
    const int result = real();
    end();  // MPICH 4.0 runs no callback while a session is still open.
    std::exchange(job_recorder, nullptr)->finish(*busy_threads);
    return result;
  } catch (const std::exception& error) {
    abort_job(error.what());
  }
};

}  // namespace

SHMSIM_INTERPOSE(Init, 2, initialize)
SHMSIM_INTERPOSE(Init_thread, 4, initialize)
SHMSIM_INTERPOSE(Finalize, 0, finalize)

}  // namespace shmsim::pmpi
