#include "shmsim/sim/observers/trace_file.hpp"

#include <nlohmann/json.hpp>

#include "shmsim/base/text.hpp"
#include "shmsim/sim/observers/slices.hpp"

namespace shmsim::sim {
namespace {

using nlohmann::json;

constexpr std::string_view on_the_path = "critical path";
constexpr int path_track = 0;

int track_of(int rank) {
  return rank + 1;
}

}  // namespace

class TraceFile::Process {
 public:
  Process(TraceFile& trace, const CallLog& call_log, const CriticalPath& path)
      : trace_(trace),
        histories_(call_log.histories),
        path_(path),
        id_(++trace.processes_),
        origin_(std::min(call_log.first_entry(), path.begin())),
        end_(call_log.last_exit()),
        grain_(grain_for(histories_, trace.max_slices_)) {}

  Duration grain() const { return grain_; }

  void label(std::string_view what, int track, std::string_view name) {
    emit("M", track, {{"name", what}, {"args", {{"name", name}}}});
  }

  void draw_rank(int rank, const Track& track) {
    label("thread_name", track_of(rank), track.name);
    // No slice may straddle the boundary of a span, or of a leg of the critical path.
    std::vector<Instant> cuts{histories_[rank].entry(), end_};
    for (const Span& span : track.spans) {
      slice(track_of(rank), span.name, "call", span.from, span.until);
      cuts.insert(cuts.end(), {span.from, span.until});
    }
    std::vector<Leg> legs;
    for (const Leg& leg : path_.legs) {
      if (leg.rank != rank || leg.until - leg.from < grain_) continue;
      legs.push_back(leg);
      cuts.insert(cuts.end(), {leg.from, leg.until});
    }
    std::ranges::sort(cuts);
    for (std::size_t cut = 1; cut < cuts.size(); ++cut) {
      const auto leg = std::ranges::lower_bound(legs, cuts[cut], {}, &Leg::until);
      const bool critical = leg != legs.end() && leg->from <= cuts[cut - 1];
      draw(track_of(rank), critical ? on_the_path : "activity",
           slices_of(histories_[rank], cuts[cut - 1], cuts[cut], grain_));
    }
  }

  void draw_path() {
    label("thread_name", path_track, on_the_path);
    SliceMerger merger(grain_);
    for (std::size_t index = 0; index < path_.legs.size(); ++index) {
      const Leg& leg = path_.legs[index];
      histories_[leg.rank].for_each(leg.from, leg.until, std::ref(merger));
      if (index + 1 == path_.legs.size()) break;
      const Leg& next = path_.legs[index + 1];
      merger(Activity::queueing, leg.until, leg.served);
      merger(Activity::line, leg.served, next.from);
      if (next.until - next.from >= grain_) {
        flow(on_the_path, leg.rank, leg.until, next.rank, next.from);
      }
    }
    draw(path_track, on_the_path, merger.finish());
  }

  void draw_wake_ups(int rank) {
    for (const auto& [from, until, cause] : histories_[rank].waits()) {
      const auto leg = std::ranges::lower_bound(path_.legs, until, {}, &Leg::from);
      const bool drawn = leg != path_.legs.end() && leg->from == until && leg->rank == rank;
      if (!drawn && until - from >= grain_ && until < end_) {
        flow("wake-up", cause.rank, cause.issued, rank, until);
      }
    }
  }

 private:
  void draw(int track, std::string_view category, const std::vector<Slice>& slices) {
    for (const auto& [activity, from, until] : slices) {
      slice(track, name_of(activity, activity_names), category, from, until);
    }
  }

  /// Trace viewers work in whole nanoseconds. Rounding here keeps adjacent slices from overlapping
  /// in them.
  std::chrono::nanoseconds tick(Instant at) const {
    return std::chrono::round<std::chrono::nanoseconds>(at - origin_);
  }

  void slice(int track, std::string_view name, std::string_view category, Instant from,
             Instant until) {
    if (tick(until) == tick(from)) return;
    emit("X", track,
         {{"name", name},
          {"cat", category},
          {"ts", in_microseconds(tick(from))},
          {"dur", in_microseconds(tick(until) - tick(from))}});
  }

  /// Draws an arrow. Viewers attach each end to the slice that contains it, so the arrow is omitted
  /// unless both ends have one.
  void flow(std::string_view name, int from_rank, Instant from, int to_rank, Instant until) {
    const auto is_drawn = [&](int rank, Instant at) {
      const History& history = histories_[rank];
      return at >= history.entry() && tick(at) < tick(std::min(history.end(), end_));
    };
    if (!is_drawn(from_rank, from) || !is_drawn(to_rank, until)) return;
    json event{{"name", name}, {"cat", name}, {"id", ++trace_.flows_}, {"bp", "e"}};
    event["ts"] = in_microseconds(tick(from));
    emit("s", track_of(from_rank), event);
    event["ts"] = in_microseconds(tick(until));
    emit("f", track_of(to_rank), event);
  }

  void emit(std::string_view phase, int track, json event) {
    event["ph"] = phase;
    event["pid"] = id_;
    event["tid"] = id_ * tracks_per_process + track;
    trace_.events_ += trace_.events_.empty() ? "\n" : ",\n";
    trace_.events_ += event.dump(-1, ' ', false, json::error_handler_t::replace);
  }

  /// Keeps thread ids unique across processes, as they are in an operating system.
  static constexpr int tracks_per_process = 10'000;

  TraceFile& trace_;
  const std::vector<History>& histories_;
  const CriticalPath& path_;
  int id_;
  Instant origin_;
  Instant end_;
  Duration grain_;
};

Duration TraceFile::add(const std::string& name, const CallLog& call_log, const CriticalPath& path,
                        const std::vector<Track>& tracks) {
  Process process(*this, call_log, path);
  process.label("process_name", path_track, name);
  for (int rank = 0; rank < std::ssize(tracks); ++rank) process.draw_rank(rank, tracks[rank]);
  process.draw_path();
  for (int rank = 0; rank < std::ssize(tracks); ++rank) process.draw_wake_ups(rank);
  return process.grain();
}

std::string TraceFile::text() const {
  return R"({"displayTimeUnit":"ns","otherData":{"version":1},"traceEvents":[)" + events_ +
         "\n]}\n";
}

}  // namespace shmsim::sim
