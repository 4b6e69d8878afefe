#include "shmsim/models/memory/range_model.hpp"

#include <algorithm>
#include <cassert>
#include <limits>

namespace shmsim {
namespace {

void load(CopyCost& cost, int link, double bytes) {
  const auto known = std::ranges::find(cost.loads, link, &CopyCost::Load::link);
  if (known == cost.loads.end()) {
    cost.loads.push_back({link, bytes});
  } else {
    known->bytes += bytes;
  }
}

void load(CopyCost& cost, const Interconnect::Route& route, double bytes) {
  if (bytes == 0) return;
  for (const int link : route) load(cost, link, bytes);
}

/// Calls `visit(numa, share)` for the NUMA nodes that hold a range.
template <class Visit>
void for_each_home(const Range& range, Visit visit) {
  if (range.region.only_home >= 0) {
    visit(range.region.only_home, 1.0);
    return;
  }
  const auto& spread = range.region.interleaved_homes;
  range.region.homes.all_of(range.begin, range.end, [&](int home, std::size_t bytes) {
    const double share = static_cast<double>(bytes) / static_cast<double>(range.end - range.begin);
    if (home != Region::interleaved) {
      visit(home, share);
      return true;
    }
    const std::size_t pages = std::min(divide_up(bytes, page_bytes), spread.size());
    for (std::size_t page = 0; page < pages; ++page) {
      visit(spread[(range.begin / page_bytes + page) % spread.size()],
            share / static_cast<double>(pages));
    }
    return true;
  });
}

}  // namespace

/// A run of bytes that all have the same state. Its cost is added up over the sources that supply
/// it, nearest first.
struct RangeModel::Piece {
  Range range;
  const Location& by;
  CopyCost& cost;
  Duration& latency;
  double missing = 1;  // The share of the bytes that no source has supplied yet.
  double mean_latency_ps = 0;

  /// Charges a source that holds `share` of the bytes not yet supplied. Returns how many bytes it
  /// supplies.
  double supply(double share, double ps_per_byte, Duration source_latency) {
    assert(share >= 0 && share <= 1);  // No byte is supplied twice.
    const double supplied = missing * share;
    missing -= supplied;
    mean_latency_ps += supplied * static_cast<double>(source_latency.count());
    latency = std::max(latency, picoseconds(mean_latency_ps));
    const double bytes = supplied * static_cast<double>(range.end - range.begin);
    cost.missed_bytes += bytes;
    cost.stream_ps += bytes * ps_per_byte;
    return bytes;
  }

  void supply_from_l2(double share) { missing -= share; }

  void supply_from_l3(double share, double ps_per_byte, Duration l3_latency) {
    if (share == 0) return;
    const double bytes = supply(share, 0, l3_latency);
    cost.l3_ps += bytes * ps_per_byte;
    load(cost, Interconnect::l3_port(by.l3), bytes);
  }
};

RangeModel::RangeModel(const Topology& topology, const MachineParameters& parameters,
                       const Distances& distances, const Coherence& coherence,
                       const Interconnect& interconnect, std::span<const int> ranks_on_core)
    : parameters_(parameters),
      distances_(distances),
      coherence_(coherence),
      interconnect_(interconnect) {
  for (const auto& core : topology.cores) {
    l1s_.push_back({static_cast<std::int64_t>(core.l1_bytes)});
    l2s_.emplace_back(static_cast<double>(core.l2_bytes));
  }
  // A server's L3 holds what its L2s evict, so their sizes add up.
  std::vector<std::size_t> capacities = topology.l3_bytes;
  for (int core = 0; core < std::ssize(ranks_on_core); ++core) {
    std::size_t& capacity = capacities[distances.core(core).l3];
    if (capacity > 0 && ranks_on_core[core] > 0) capacity += topology.cores[core].l2_bytes;
  }
  for (const std::size_t bytes : capacities) l3s_.emplace_back(static_cast<double>(bytes));
}

double RangeModel::share_in(const std::vector<Cache>& caches, const RangeState::Holders& holders,
                            int cache) {
  const auto* holder = find(holders, cache);
  return holder != nullptr ? caches[cache].share_held(holder->stamp) : 0;
}

void RangeModel::charge_read(const RangeState& state, Piece piece, double cached_share) const {
  const Location& reader = piece.by;
  piece.supply_from_l2(share_in(l2s_, state.cores, reader.core));
  if (piece.missing == 0) return;

  const Location* writer =
      state.writer == RangeState::nobody ? nullptr : &distances_.core(state.writer);
  const Duration l3_latency = coherence_.latency(Level::l3);
  const bool is_dirty = writer != nullptr && writer->core != reader.core && state.cores.size() == 1;
  if (is_dirty) charge_writer_l1(state, piece);
  if (is_dirty && writer->l3 == reader.l3) {
    piece.supply(share_in(l2s_, state.cores, writer->core), parameters_.read_peer_ps_per_byte.l3,
                 l3_latency);
  }
  const bool from_other_l3 = writer != nullptr && writer->l3 != reader.l3;
  piece.cost.sibling = sibling_of(state, reader);
  // An L3 is more likely to keep data that several of its cores use.
  const double kept = from_other_l3 && piece.cost.sibling == RangeState::nobody ? cached_share : 1;
  piece.supply_from_l3(share_in(l3s_, state.l3s, reader.l3) * kept, parameters_.read_l3_ps_per_byte,
                       l3_latency);
  if (from_other_l3 && piece.missing > 0) {
    const Level apart = distance(reader, *writer);
    const double held =
        std::max(share_in(l3s_, state.l3s, writer->l3), share_in(l2s_, state.cores, writer->core));
    const double bytes =
        piece.supply(held, parameters_.read_peer_ps_per_byte[apart], coherence_.latency(apart));
    load(piece.cost, interconnect_.route(Interconnect::l3(writer->l3), Interconnect::l3(reader.l3)),
         bytes);
    load_home(piece, bytes);
  }
  charge_memory(piece, /*writing=*/false);
}

void RangeModel::charge_writer_l1(const RangeState& state, const Piece& piece) const {
  const L1& l1 = l1s_[state.writer];
  const auto begin = static_cast<std::int64_t>(piece.range.begin);
  const auto end = static_cast<std::int64_t>(piece.range.end);
  const std::int64_t evicted_until = l1.used - l1.capacity - state.written_after;
  const auto in_l1 = static_cast<double>(end - std::clamp(evicted_until, begin, end));
  piece.cost.stream_ps += in_l1 * parameters_.read_peer_l1_ps_per_byte;
}

// Each line is delayed, and a core has several lines in flight.
void RangeModel::charge_remote_readers(RangeState& state, std::size_t bytes, const Location& reader,
                                       CopyCost& cost) const {
  if (parameters_.remote_reader_ns == 0 || state.writer == RangeState::nobody) return;
  if (distances_.core(state.writer).socket != reader.socket) return state.remote_reads.add();
  if (!state.remote_reads.any() || find(state.cores, reader.core) != nullptr) return;
  cost.stream_ps +=
      parameters_.remote_reader_ns * 1000 * static_cast<double>(bytes) / in_flight_bytes;
}

void RangeModel::charge_write(const RangeState& state, Piece piece) const {
  const Location& writer = piece.by;
  const Location* farthest = &writer;
  if (!state.cores.empty()) {
    for (const int core : {state.cores.front().cache, state.cores.back().cache}) {
      const Location& other = distances_.core(core);
      if (distance(writer, other) > distance(writer, *farthest)) farthest = &other;
    }
  }

  const Level apart = distance(writer, *farthest);
  const double in_their_l2 = share_in(l2s_, state.cores, farthest->core);
  piece.supply_from_l2(apart == Level::core ? in_their_l2 : 0);
  if (apart > Level::core) {
    const double held = apart == Level::l3
                            ? in_their_l2
                            : std::max(in_their_l2, share_in(l3s_, state.l3s, farthest->l3));
    const double bytes =
        piece.supply(held, parameters_.write_peer_ps_per_byte[apart], coherence_.latency(apart));
    if (apart > Level::l3) load_home(piece, bytes);
    // A writer whose L3 already has a copy needs only ownership, so no data crosses the links.
    if (find(state.l3s, writer.l3) == nullptr) {
      load(piece.cost,
           interconnect_.route(Interconnect::l3(farthest->l3), Interconnect::l3(writer.l3)), bytes);
    }
  }
  if (piece.missing == 0) return;
  piece.supply_from_l3(share_in(l3s_, state.l3s, writer.l3), parameters_.write_l3_ps_per_byte,
                       coherence_.latency(Level::l3));
  charge_memory(piece, /*writing=*/true);
}

// Between L3s, the request for each line goes through the line's home.
void RangeModel::load_home(const Piece& piece, double bytes) const {
  if (bytes == 0) return;
  for_each_home(piece.range, [&](int numa, double share) {
    load(piece.cost, interconnect_.home(numa), share * bytes);
  });
}

/// Returns another core of the reader's L3 that has held the bytes, or `nobody`.
int RangeModel::sibling_of(const RangeState& state, const Location& reader) const {
  const auto& cores = state.cores;
  const auto position = RangeState::position_of(cores, reader.core);
  const auto next =
      position != cores.end() && position->cache == reader.core ? position + 1 : position;
  const auto is_sibling = [&](const RangeState::Holder& holder) {
    return holder.cache != state.writer && distances_.core(holder.cache).l3 == reader.l3;
  };
  if (position != cores.begin() && is_sibling(position[-1])) return position[-1].cache;
  return next != cores.end() && is_sibling(*next) ? next->cache : RangeState::nobody;
}

void RangeModel::charge_memory(Piece& piece, bool writing) const {
  if (piece.missing == 0) return;
  piece.cost.fault_time += fault_in(piece.range, piece.by);
  const ByDistance& ps_per_byte =
      writing ? parameters_.write_memory_ps_per_byte : parameters_.read_memory_ps_per_byte;
  const double from_memory = piece.missing;
  const auto cache = Interconnect::l3(piece.by.l3);
  for_each_home(piece.range, [&](int numa, double share) {
    const Level apart = distances_.to_memory(piece.by, numa);
    piece.missing = from_memory;
    const double bytes = piece.supply(share, ps_per_byte[apart], coherence_.memory_latency(apart));
    const double fetched = writing ? bytes * parameters_.write_allocate : bytes;
    load(piece.cost, interconnect_.route(interconnect_.memory(numa), cache), fetched);
    // A store's line is written back later.
    if (writing) load(piece.cost, interconnect_.route(cache, interconnect_.memory(numa)), bytes);
    if (apart > Level::numa) piece.cost.remote_memory_bytes += bytes;
  });
}

std::size_t RangeModel::touch_pages(const Range& range, const Location& toucher) {
  Region& region = range.region;
  auto& homes = region.homes;
  const auto exists = [](int home, std::size_t) { return home != Region::untouched; };
  if (region.untouched_bytes == 0 || homes.all_of(range.begin, range.end, exists)) return 0;
  const bool first = region.only_home == Region::untouched;
  region.only_home = first || region.only_home == toucher.numa ? toucher.numa : Region::several;
  std::size_t faults = 0;
  homes.update(range.begin / region.page * region.page,
               std::min(round_up(range.end, region.page), region.bytes),
               [&](int& home, std::size_t begin, std::size_t end) {
                 if (home != Region::untouched) return;
                 home = toucher.numa;
                 region.untouched_bytes -= end - begin;
                 faults += divide_up(end - begin, region.page);
               });
  return faults;
}

// A larger page also takes longer to clear.
Duration RangeModel::fault_in(const Range& range, const Location& toucher) const {
  if (range.region.untouched_bytes == 0) return {};
  const auto further_bytes = static_cast<double>(range.region.page - page_bytes);
  return picoseconds(
      static_cast<double>(touch_pages(range, toucher)) *
      (1000 * parameters_.page_fault_ns + further_bytes * parameters_.streaming_ps_per_byte));
}

double RangeModel::share_of_other_nodes(const Range& range, int numa) {
  double remote = 0;
  for_each_home(range, [&](int home, double share) {
    if (home != numa && home != Region::untouched) remote += share;
  });
  return remote;
}

void RangeModel::populate(const Range& range, const Location& home) {
  touch_pages(range, home);
  range.region.states.update(range.begin, range.end, [&](RangeState& state, auto, auto) {
    state = {.cores = {{home.core, Cache::at_setup}},
             .l3s = {{home.l3, Cache::at_setup}},
             .writer = home.core,
             .written_after = std::numeric_limits<std::int64_t>::min() / 2};
  });
}

void RangeModel::hold(RangeState& state, const Location& holder, std::size_t bytes) {
  const auto refresh = [bytes](RangeState::Holders& holders, int index, Cache& cache) {
    auto position = RangeState::position_of(holders, index);
    if (position != holders.end() && position->cache == index) {
      cache.drop(position->stamp, bytes);
    } else {
      position = holders.insert(position, {index, 0});
    }
    position->stamp = cache.admit(bytes);
  };
  l1s_[holder.core].used += static_cast<std::int64_t>(bytes);
  refresh(state.cores, holder.core, l2s_[holder.core]);
  refresh(state.l3s, holder.l3, l3s_[holder.l3]);
}

void RangeModel::invalidate(RangeState& state, std::size_t bytes) {
  for (const auto& [core, stamp] : state.cores) l2s_[core].drop(stamp, bytes);
  for (const auto& [l3, stamp] : state.l3s) l3s_[l3].drop(stamp, bytes);
  state.cores.clear();
  state.l3s.clear();
  state.writer = RangeState::nobody;
  state.used = true;
}

void RangeModel::read(const Range& range, const Location& reader, CopyCost& cost,
                      double cached_share) {
  range.region.states.update(
      range.begin, range.end, [&](RangeState& state, std::size_t begin, std::size_t end) {
        if (is_hot(state, reader.core, /*writing=*/false)) return;
        charge_read(state, {{range.region, begin, end}, reader, cost, cost.read_latency},
                    cached_share);
        charge_remote_readers(state, end - begin, reader, cost);
        hold(state, reader, end - begin);
      });
}

void RangeModel::charge_stream(const Location& reader, double l3_bytes, double memory_bytes,
                               CopyCost& cost) const {
  cost.l3_ps += l3_bytes * parameters_.read_l3_ps_per_byte;
  cost.stream_ps += memory_bytes * parameters_.read_memory_ps_per_byte.numa;
  if (l3_bytes > 0) load(cost, Interconnect::l3_port(reader.l3), l3_bytes);
  load(cost, interconnect_.route(interconnect_.memory(reader.numa), Interconnect::l3(reader.l3)),
       memory_bytes);
}

void RangeModel::pass_through(const Location& reader, std::size_t bytes) {
  RangeState forgotten;
  hold(forgotten, reader, bytes);
}

void RangeModel::write(const Range& range, const Location& writer, CopyCost& cost) {
  RangeState& joint = range.region.states.join(
      range.begin, range.end, [&](RangeState& state, std::size_t begin, std::size_t end) {
        charge_write(state, {{range.region, begin, end}, writer, cost, cost.write_latency});
        if (!state.used) cost.new_bytes += end - begin;
        state.remote_reads.on_write(state.writer == writer.core);
        invalidate(state, end - begin);
      });
  joint.writer = writer.core;
  joint.written_after = l1s_[writer.core].used - static_cast<std::int64_t>(range.begin);
  hold(joint, writer, range.end - range.begin);
}

void RangeModel::stream(const Range& range, const Location& writer, CopyCost& cost) {
  range.region.states.join(range.begin, range.end,
                           [&](RangeState& state, std::size_t begin, std::size_t end) {
                             invalidate(state, end - begin);
                           });
  cost.fault_time += fault_in(range, writer);
  const auto bytes = static_cast<double>(range.end - range.begin);
  cost.stream_ps += bytes * parameters_.streaming_ps_per_byte;
  for_each_home(range, [&](int numa, double share) {
    const Level apart = distances_.to_memory(writer, numa);
    cost.write_latency = std::max(cost.write_latency, coherence_.memory_latency(apart));
    load(cost, interconnect_.route(Interconnect::l3(writer.l3), interconnect_.memory(numa)),
         share * bytes);
    if (apart > Level::numa) cost.remote_memory_bytes += share * bytes;
  });
}

}  // namespace shmsim
