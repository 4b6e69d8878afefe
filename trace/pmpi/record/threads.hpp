// Counts the threads that a rank computes with.
//
// We stand in for pthread_create, so threads that end before MPI_Finalize are seen too. Each new
// thread takes the lowest free slot, and adds its CPU time to that. A program that starts four
// threads for each step thus fills four slots, however many cores it was recorded on.
#pragma once

#include "shmsim/trace/recording/event.hpp"

namespace shmsim::pmpi {

/// Earlier work does not count.
void start_counting_threads();

/// The slots that were busy, and at least 1. `computed` is the calling thread's CPU time outside
/// MPI.
std::uint64_t count_busy_threads(recording::Nanoseconds computed);

}  // namespace shmsim::pmpi
