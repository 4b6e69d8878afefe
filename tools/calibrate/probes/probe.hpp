// A probe times one thing that hardware, kernel or our message layer does. It is written once, so
// the simulator can be asked with which parameters it would take the same time.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "shmsim/algorithms/profiles/library.hpp"
#include "shmsim/models/machine/parameters.hpp"
#include "shmsim/models/machine/topology.hpp"
#include "shmsim/scenarios/benchmarks/benchmark.hpp"

namespace shmsim {

/// Rank 0 is timed, and the lines are at home with the last rank.
struct LineProbe {
  enum class Kind : std::uint8_t {
    hit,
    poll,
    atomic,
    load_from_peer,    ///< One after another, of lines that rank 1 wrote.
    load_from_memory,  ///< The same, of lines in no cache.
    load_burst,        ///< Of four lines at a time that rank 1 wrote.
    load_twin,         ///< Of such a line, and then of the other line of its aligned pair.
    load_ahead,        ///< Of such a line, and then of the line after the next.
    store_burst,       ///< To lines that rank 1 has read.
    store_ahead,       ///< The same, each followed by one to the line after the next.
    store_fenced,      ///< The same, each followed by a fence.
    relay,             ///< A token goes round, through a line for each player.
    bounce,            ///< The same, through one line.
    fan_out,           ///< All read one line, and each answers on its own.
    fan_in,            ///< The same, but all answer by adding to one counter.
  };
  Kind kind;
  int players = 2;  ///< Of a relay or a bounce. Any further rank is only there to be the home.
};

/// The first ranks each go over a buffer, by chunks to or from a small one of their own. Any other
/// ranks are their partners, whose buffers they use: one each, or for CMA one for all.
struct CopyProbe {
  enum class Access : std::uint8_t { read, write, stream, combine, cma_read };
  enum class State : std::uint8_t {
    reused,     ///< As the last pass left it.
    evicted,    ///< In memory alone.
    exchanged,  ///< The partner has written what is to be read, or read what is to be written.
    unmapped,   ///< Never touched.
  };
  Access access;
  State state;
  std::size_t bytes;
  std::size_t chunk_bytes;
  int movers = 1;
  std::size_t offset = 0;  ///< From the start of a page.
};

/// One step in the life of a small message from rank 0 to rank 1.
enum class MessageProbe : std::uint8_t { post, send, receive, receive_unexpected };

struct Probe {
  std::string name;
  Placement placement;
  std::variant<LineProbe, CopyProbe, MessageProbe, Benchmark> task;

  /// Whether it uses the transport alone, and no library.
  bool is_primitive() const {
    return std::holds_alternative<LineProbe>(task) || std::holds_alternative<CopyProbe>(task);
  }
};

/// Those that the topology has the cores for. Each class of core pair is sampled once, so there are
/// hardly more for 128 cores than for 8.
std::vector<Probe> probes_for(const Topology& topology, bool cma);

struct Timed {
  double ns;
  bool cores_moved = false;
};

// Both throw RunError.

/// In nanoseconds.
double time_simulated(const Probe& probe, const Library& library, const Topology& topology,
                      const Parameters& parameters);
Timed time_native(const Probe& probe, const Library& library, const Topology& host);

}  // namespace shmsim
