// Recorded calls as a timeline, in the trace-event JSON that Perfetto and Chrome open.
#pragma once

#include <string>
#include <vector>

#include "shmsim/sim/observers/call_monitor.hpp"
#include "shmsim/sim/observers/critical_path.hpp"

namespace shmsim::sim {

/// A named part of a rank's time.
struct Span {
  std::string name;
  Instant from;
  Instant until;
};

struct Track {
  std::string name;
  std::vector<Span> spans;  ///< The spans nest, and each comes before the spans inside it.
};

class TraceFile {
 public:
  /// A call with more than `max_slices` intervals is drawn at a coarser resolution.
  explicit TraceFile(std::size_t max_slices) : max_slices_(max_slices) {}

  /// Adds one call as a process, with a track for each rank and one for the critical path. Its time
  /// starts at the first entry into the call. Returns the resolution to which short activities were
  /// merged, or 0 if all are drawn.
  Duration add(const std::string& name, const CallLog& call_log, const CriticalPath& path,
               const std::vector<Track>& tracks);

  std::string text() const;

 private:
  class Process;

  std::size_t max_slices_;
  int processes_ = 0;
  std::int64_t flows_ = 0;
  std::string events_;
};

}  // namespace shmsim::sim
