// Counts the threads that a rank computes with.
//
// The recorder interposes on pthread_create, so it also sees threads that end before MPI_Finalize.
// Each new thread takes the lowest free slot, and adds its CPU time to that slot. A program that
// starts four threads for each step thus fills four slots, however many cores it was recorded on.
#pragma once

#include "shmsim/trace/recording/event.hpp"

namespace shmsim::pmpi {

/// CPU time that was used before this call is not counted.
void start_counting_threads();

/// Reads the CPU time of the application's threads, except the one that started the counting.
void read_other_threads(std::vector<recording::Nanoseconds>& times);

/// Returns the number of busy slots, at least 1. `computed` is the calling thread's CPU time
/// outside MPI.
std::uint64_t count_busy_threads(recording::Nanoseconds computed);

}  // namespace shmsim::pmpi
