// A probe times one operation of the hardware, the kernel or shmsim's message layer. The same code
// runs on both back ends, so a fit can find the parameters with which the simulator takes the
// measured time.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/machine/topology.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// A probe of single cache lines. Rank 0 is timed, and the lines' home is the last rank's NUMA
/// node.
struct LineProbe {
  enum class Kind : std::uint8_t {
    hit,
    poll,
    atomic,
    load_from_peer,    ///< Dependent loads of lines that rank 1 wrote.
    load_from_memory,  ///< Dependent loads of lines that are in no cache.
    load_burst,        ///< Loads of four lines at a time that rank 1 wrote.
    load_ahead,        ///< Loads of such a line, then of the line after the next.
    store_burst,       ///< Stores to lines that rank 1 has read.
    store_fenced,      ///< Such stores, each followed by a fence.
    relay,             ///< A token circles the ranks, through a separate line for each.
    bounce,            ///< A token circles the ranks, through a single line.
    fan_out,           ///< All ranks read one line, and each answers on its own line.
    fan_in,            ///< All ranks read one line, and answer by adding to one counter.
  };
  Kind kind;
  /// The number of ranks that pass the token in a relay or a bounce. A further rank only provides
  /// the lines' home.
  int ring_ranks = 2;
};

/// A probe of copies. Each of the first `copiers` ranks copies a buffer in chunks, to or from a
/// small private buffer. Any further ranks are partners that own the large buffers. There is one
/// partner for each copying rank, or for CMA one for all.
struct CopyProbe {
  enum class Access : std::uint8_t { read, write, stream, combine, cma_read };
  enum class State : std::uint8_t {
    reused,     ///< As the last pass left it.
    evicted,    ///< In memory, and in no cache.
    exchanged,  ///< The partner has written what is to be read, or read what is to be written.
    unmapped,   ///< Never touched.
  };
  Access access;
  State state;
  std::size_t bytes;
  std::size_t chunk_bytes;
  int copiers = 1;
  std::size_t offset = 0;  ///< From the start of a page.
};

/// The step to time, for a small message from rank 0 to rank 1.
enum class MessageProbe : std::uint8_t { post, send, receive, receive_unexpected };
inline constexpr std::array<std::string_view, 4> message_probe_names{"post", "send", "receive",
                                                                     "receive_unexpected"};
/// Such a probe sends this many messages, which fit in any queue.
inline constexpr int messages_in_probe = 8;

/// A local reduction of floats, as MPI_Reduce_local makes it.
struct ReductionProbe {
  std::size_t bytes;
};

struct Probe {
  std::string name;
  Placement placement;
  std::variant<LineProbe, CopyProbe, MessageProbe, Benchmark, ReductionProbe> task;

  /// Whether the probe uses only the transport, and no library.
  bool is_primitive() const {
    return std::holds_alternative<LineProbe>(task) || std::holds_alternative<CopyProbe>(task);
  }
};

/// Returns the probes for which the topology has enough cores. Each class of core pair is sampled
/// once, so 128 cores need hardly more probes than 8.
std::vector<Probe> probes_for(const Topology& topology, bool cma);

struct ProbeTime {
  double ns;
  bool cores_moved = false;
};

// These two functions throw RunError.

/// Returns nanoseconds.
double time_simulated(const Probe& probe, const Library& library, const Topology& topology,
                      const MachineParameters& parameters);
ProbeTime time_native(const Probe& probe, const Library& library, const Topology& host);

/// For each distance that occurs, the first thread at that distance from thread 0.
std::map<Level, Location> partners_of_first(const Topology& topology);

}  // namespace shmsim
