// A plugin that stalls or crashes on demand, so that a test can stop a sweep at a known case.
#pragma once

#include "support/program.hpp"

namespace shmsim::test {

inline constexpr std::string_view faulty_source = R"source(
#include <cstdio>
#include <shmsim/algorithms/comm.hpp>
#include <unistd.h>
using namespace shmsim;

void faulty(Comm& comm, const Call& call) {
  const std::string size = std::to_string(call.out.size());
  const auto is = [&](const char* mood) { return getenv(mood) != nullptr && getenv(mood) == size; };
  const auto note = [&](const char* name) {
    std::FILE* file = std::fopen(name, "a");
    std::fprintf(file, "%s\n", size.c_str());
    std::fclose(file);
  };
  if (static std::string last; std::exchange(last, size) != size) note("calls");
  if (is("CRASH")) __builtin_trap();
  if (is("STALL")) note("stalled"), pause();
  if (comm.rank() != call.root) return comm.recv(call.out, call.root);
  for (int to = 0; to < comm.size(); ++to) {
    if (to != call.root) comm.send(call.out, to);
  }
}

extern "C" void shmsim_plugin(Registry& registry) {
  registry.add({Collective::bcast, "faulty", "", faulty});
}
)source";

/// Writes the plugin, and sets `$faulty` to the options that sweep it over eight sizes. It notes
/// each size in the file `calls`. At the size `$STALL` it creates the file `stalled` and waits, and
/// at
/// `$CRASH` it crashes.
inline const std::string faulty_plugin = here_document("faulty.cpp", faulty_source) + R"(ulimit -c 0
faulty='--plugin faulty.cpp --machine xeon-6126 --op bcast --algorithm faulty --bytes 8..1K
       --iterations 2 --jobs 1 --format csv'
)";

}  // namespace shmsim::test
