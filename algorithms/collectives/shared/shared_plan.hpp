// Support for algorithms that work directly on shared memory. Each is a class template over the
// transport, whose constructor sets up its state on a communicator.
#pragma once

#include <memory>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/p2p/endpoint.hpp"
#include "shmsim/algorithms/transport/access.hpp"
#include "shmsim/base/errors.hpp"

namespace shmsim {

/// A communicator together with its transport.
template <Transport T>
struct Team {
  Comm& comm;
  Endpoint& endpoint;
  T& transport;
  int rank;
  int size;

  /// Waits until the counter is at least `least`, and returns its value. It makes progress on
  /// messages meanwhile, because the awaited rank may first need a message from this one.
  std::uint64_t wait_for(const Word* counter, std::uint64_t least) const {
    return wait_for_count(transport, endpoint, counter, least);
  }

  /// Waits in turn for `counter(id)` of each of `ids` but `own`, and calls `visit(id, value)`. It
  /// keeps `overlap` counters in flight. Those that were prefetched before a wait are probably
  /// stale after it, so they are prefetched again.
  template <int overlap, class Ids, class Counter, class Visit>
  void wait_for_each(const Ids& ids, int own, std::uint64_t least, Counter counter,
                     Visit visit) const {
    const auto count = static_cast<int>(ids.size());
    int requested = 0;
    for (int turn = 0; turn < count; ++turn) {
      if (ids[turn] == own) continue;
      requested = std::max(requested, turn + 1);
      for (; requested < std::min(count, turn + overlap); ++requested) {
        if (ids[requested] == own) continue;
        transport.prefetch(reinterpret_cast<const std::byte*>(counter(ids[requested])));
      }
      std::uint64_t reached = transport.load(counter(ids[turn]), acquire);
      if (reached < least) {
        reached = wait_for(counter(ids[turn]), least);
        requested = 0;
      }
      visit(ids[turn], reached);
    }
  }

  /// The same for a library's plain loop over evenly spaced counters. It has no prefetches of its
  /// own, but a core's stride prefetcher runs one step ahead of it.
  template <class Ids, class Counter>
  void wait_for_each(const Ids& ids, int own, std::uint64_t least, Counter counter) const {
    wait_for_each<2>(ids, own, least, counter, [](int, std::uint64_t) {});
  }

  /// Does nothing if the data is already there.
  void copy(std::byte* to, ConstBytes from) const {
    if (to != from.data()) transport.copy(to, from);
  }

  void combine(std::byte* to, ConstBytes left, ConstBytes right, const Call& call) const {
    transport.combine(to, left, right, call.type, call.reduction);
  }

  SharedParts<T> allocate_parts(std::size_t part_bytes, std::string_view label) const {
    return {transport, comm.group(), part_bytes, label};
  }

  SharedBlock<T> allocate(std::size_t bytes, Home home, std::string_view label) const {
    return {transport, comm.group(), bytes, home, label};
  }
};

template <Transport... Transports>
struct Backends {
  /// `Direct<T>` is a Plan, constructed from a `Team<T>` and the arguments.
  template <template <class> class Direct>
  static PlanFactory direct() {
    PlanFactory implementation([](Comm& comm, const Arguments& arguments) {
      // Shared allocation blocks without making progress, so no rank may still be waiting for a
      // message.
      comm.message_barrier();
      std::unique_ptr<Plan> plan;
      (try_on<Transports, Direct>(comm, arguments, plan), ...);
      if (!plan) throw RunError("an algorithm was not built for this back end");
      return plan;
    });
    implementation.needs_shared_memory = true;
    return implementation;
  }

 private:
  template <class T, template <class> class Direct>
  static void try_on(Comm& comm, const Arguments& arguments, std::unique_ptr<Plan>& plan) {
    if (T* transport = comm.transport().target<T>()) {
      plan = std::make_unique<Direct<T>>(
          Team<T>{comm, comm.endpoint(), *transport, comm.rank(), comm.size()}, arguments);
    }
  }
};

/// Calls `visit(extent)` for consecutive pieces of a vector.
template <class Visit>
void for_each_chunk(std::size_t bytes, std::size_t chunk_bytes, Visit visit) {
  for (std::size_t offset = 0; offset < bytes; offset += chunk_bytes) {
    visit(Extent{offset, std::min(chunk_bytes, bytes - offset)});
  }
}

/// A size that is rounded down to whole cache lines, so that it holds whole elements.
constexpr Parameter lines_parameter(std::string_view name, std::string_view help,
                                    std::string_view default_size) {
  return {.name = name, .help = help, .preset = default_size, .min = line_bytes, .max = 16 * mib};
}

/// The parameter for a shared buffer's size.
constexpr Parameter chunk_parameter(std::string_view default_size) {
  return lines_parameter("chunk", "Bytes that a rank puts in shared memory at a time",
                         default_size);
}

inline std::size_t whole_lines(std::size_t bytes) {
  return bytes / line_bytes * line_bytes;
}

}  // namespace shmsim
