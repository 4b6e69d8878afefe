#include "shmsim/models/memory/coherence.hpp"

#include <cassert>

namespace shmsim {

Coherence::Coherence(const Distances& distances, const MachineParameters& parameters)
    : distances_(distances),
      service_(nanoseconds(parameters.line_service_ns)),
      handover_(nanoseconds(parameters.line_handover_ns)),
      remote_reader_delay_(nanoseconds(parameters.remote_reader_ns)),
      upgrade_share_(parameters.line_upgrade_share),
      queue_share_(parameters.line_queue_share),
      requests_(distances.l3s()) {
  for (std::size_t level = 0; level < level_names.size(); ++level) {
    line_latency_[level] = nanoseconds(parameters.line_ns[static_cast<Level>(level)]);
    memory_latency_[level] = nanoseconds(parameters.memory_ns[static_cast<Level>(level)]);
  }
}

// Between L3s, a request goes through the line's home, whose directory knows the holder.
inline Duration Coherence::latency_between(const Line& line, int thread, int other) const {
  const Location& here = distances_.thread(thread);
  const Level apart = distance(here, distances_.thread(other));
  if (apart <= Level::l3) return latency(apart);
  return latency(std::max(apart, distances_.to_memory(here, line.home)));
}

inline Duration Coherence::delay_by_remote_readers(Line& line, const Location& reader) const {
  if (remote_reader_delay_ == Duration{} || line.writer == Line::nobody) return {};
  if (distances_.thread(line.writer).socket == reader.socket) {
    return line.remote_reads.any() ? remote_reader_delay_ : Duration{};
  }
  line.remote_reads.add();
  return {};
}

LineTransfer Coherence::fetch(Line& line, int thread, Instant now) const {
  const Location& here = distances_.thread(thread);
  const Instant start = std::max(now, line.readable_at);
  Instant done =
      start + (line.writer == Line::nobody ? memory_latency(distances_.to_memory(here, line.home))
                                           : latency_between(line, thread, line.writer));

  line.sharers.emplace_back();
  auto position = line.sharers.end() - 1;
  for (; position != line.sharers.begin() && position[-1].thread > thread; --position)
    *position = position[-1];
  const auto try_neighbour = [&](const Line::Sharer& sharer) {
    const Level apart = distance(here, distances_.thread(sharer.thread));
    if (apart <= Level::l3) done = std::min(done, std::max(start + latency(apart), sharer.since));
  };
  if (position != line.sharers.begin()) try_neighbour(position[-1]);
  if (position + 1 != line.sharers.end()) try_neighbour(position[1]);
  done += delay_by_remote_readers(line, here);

  *position = {done, thread};
  line.last_reader = static_cast<std::int16_t>(thread);
  line.readable_at = start + service_;
  line.writable_at = std::max(line.writable_at, done);
  return {start, done, true};
}

inline Duration Coherence::time_to_own(const Line& line, int thread) const {
  if (line.sharers.empty()) {
    return memory_latency(distances_.to_memory(distances_.thread(thread), line.home));
  }
  const int first = line.sharers.front().thread;
  const int last = line.sharers.back().thread;
  Duration farthest{};
  for (const int other : {first, last}) {
    if (other != thread) farthest = std::max(farthest, latency_between(line, thread, other));
  }
  // Migratory sharing: processors expect the only reader of a dirty line to write it next, and hand
  // over ownership early.
  const bool migrates =
      line.sharers.size() == 2 && line.writer != thread && (first == thread || last == thread);
  return migrates ? scaled(farthest, upgrade_share_) : farthest;
}

LineTransfer Coherence::take(Line& line, int thread, Instant now, Instant earlier) {
  // Requests from one L3 merge, so a line that is already on its way to that L3 serves them all.
  Request& pending = requests_[distances_.thread(thread).l3];
  const bool merges = pending.line == &line && pending.done > now;
  const Duration transfer = merges ? latency(Level::l3) : time_to_own(line, thread);
  // A request travels while it queues, so only part of the transfer remains when its turn comes.
  const Instant start = std::max(now, line.writable_at);
  const Duration rest = std::min(transfer, handover_ + scaled(transfer, queue_share_));
  const Instant done = std::max({start + rest, now + transfer, earlier});
  assert(done >= line.taken_at);  // The stores to a line complete in order.
  if (!merges) pending = {&line, done};

  line.sharers.clear();
  line.sharers.push_back({now, thread});  // A core reads its own stores at once.
  line.remote_reads.on_write(line.writer == thread);
  line.writer = static_cast<std::int16_t>(thread);
  line.readable_at = line.writable_at = line.taken_at = done;
  return {start, done, true};
}

}  // namespace shmsim
