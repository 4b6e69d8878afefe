#include "shmsim/models/coherence.hpp"

namespace shmsim {

Coherence::Coherence(const Geography& geography, const Parameters& parameters)
    : geography_(geography), service_(nanoseconds(parameters.line_service_ns)) {
  for (std::size_t level = 0; level < level_names.size(); ++level) {
    line_latency_[level] = nanoseconds(parameters.line_ns[static_cast<Level>(level)]);
    memory_latency_[level] = nanoseconds(parameters.memory_ns[static_cast<Level>(level)]);
  }
}

// Between L3s the request goes by way of the home, whose directory knows the holder.
Duration Coherence::latency_between(const Line& line, int thread, int other) const {
  const Location& here = geography_.thread(thread);
  const Level apart = distance(here, geography_.thread(other));
  if (apart <= Level::l3) return latency(apart);
  return latency(std::max(apart, geography_.to_memory(here, line.home)));
}

LineTransfer Coherence::fetch(Line& line, int thread, Instant now) const {
  const Location& here = geography_.thread(thread);
  const Instant start = std::max(now, line.readable_at);
  Instant done =
      start + (line.writer == Line::nobody ? memory_latency(geography_.to_memory(here, line.home))
                                           : latency_between(line, thread, line.writer));

  const auto place = line.place_of(thread);
  const auto try_neighbour = [&](const Line::Sharer& sharer) {
    const Level apart = distance(here, geography_.thread(sharer.thread));
    if (apart <= Level::l3) done = std::min(done, std::max(start + latency(apart), sharer.since));
  };
  if (place != line.sharers.begin()) try_neighbour(place[-1]);
  if (place != line.sharers.end()) try_neighbour(*place);

  line.sharers.insert(place, {done, thread});
  line.readable_at = start + service_;
  line.writable_at = std::max(line.writable_at, done);
  return {start, done, true};
}

LineTransfer Coherence::own(Line& line, int thread, Instant now, Instant earlier_stores) const {
  LineTransfer transfer{now, now, !line.owned_by(thread)};
  if (transfer.missed) {
    transfer.start = std::max(now, line.writable_at);
    transfer.done =
        transfer.start +
        (line.sharers.empty()
             ? memory_latency(geography_.to_memory(geography_.thread(thread), line.home))
             : std::max(latency_between(line, thread, line.sharers.front().thread),
                        latency_between(line, thread, line.sharers.back().thread)));
    line.sharers.clear();
    line.sharers.push_back({now, thread});  // A core reads its own stores at once.
    line.writer = static_cast<std::int16_t>(thread);
  }
  transfer.done = std::max({transfer.done, earlier_stores, line.writable_at});
  line.readable_at = line.writable_at = transfer.done;
  return transfer;
}

}  // namespace shmsim
