#include "shmsim/models/memory/residency.hpp"

#include <algorithm>

namespace shmsim {
namespace {

void load(Bill& bill, int link, double bytes) {
  const auto known = std::ranges::find(bill.loads, link, &Bill::Load::link);
  if (known == bill.loads.end()) {
    bill.loads.push_back({link, bytes});
  } else {
    known->bytes += bytes;
  }
}

void load(Bill& bill, const Interconnect::Route& route, double bytes) {
  if (bytes == 0) return;
  for (const int link : route) load(bill, link, bytes);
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
struct Residency::Piece {
  Range range;
  const Location& by;
  Bill& bill;
  Duration& latency;
  double unsettled = 1;  // The share of the bytes that no source has supplied yet.
  double mean_latency_ps = 0;

  /// Charges a source that holds `share` of the bytes not yet supplied. Returns how many bytes it
  /// supplies.
  double settle(double share, double ps_per_byte, Duration source_latency) {
    const double supplied = unsettled * share;
    unsettled -= supplied;
    mean_latency_ps += supplied * static_cast<double>(source_latency.count());
    latency = std::max(latency, picoseconds(mean_latency_ps));
    const double bytes = supplied * static_cast<double>(range.end - range.begin);
    bill.missed_bytes += bytes;
    bill.stream_ps += bytes * ps_per_byte;
    return bytes;
  }

  void settle_in_l2(double share) { unsettled -= share; }

  void settle_in_l3(double share, double ps_per_byte, Duration l3_latency) {
    if (share == 0) return;
    const double bytes = settle(share, 0, l3_latency);
    bill.l3_ps += bytes * ps_per_byte;
    load(bill, Interconnect::l3_port(by.l3), bytes);
  }
};

Residency::Residency(const Topology& topology, const Parameters& parameters,
                     const Geography& geography, const Coherence& coherence,
                     const Interconnect& interconnect)
    : parameters_(parameters),
      geography_(geography),
      coherence_(coherence),
      interconnect_(interconnect) {
  for (const auto& core : topology.cores) l2s_.emplace_back(static_cast<double>(core.l2_bytes));
  for (const std::size_t bytes : topology.l3_bytes) {
    l3s_.emplace_back(static_cast<double>(bytes) * parameters.l3_usable_share);
  }
}

double Residency::share_in(const std::vector<Cache>& caches, const Copies::Holders& holders,
                           int cache) {
  const auto* holder = find(holders, cache);
  return holder != nullptr ? caches[cache].share_held(holder->stamp) : 0;
}

void Residency::bill_read(const Copies& copies, Piece piece) const {
  const Location& reader = piece.by;
  piece.settle_in_l2(share_in(l2s_, copies.cores, reader.core));
  if (piece.unsettled == 0) return;

  const Location* writer =
      copies.writer == Copies::nobody ? nullptr : &geography_.core(copies.writer);
  const Duration l3_latency = coherence_.latency(Level::l3);
  if (writer != nullptr && writer->l3 == reader.l3 && writer->core != reader.core &&
      copies.cores.size() == 1) {
    piece.settle(share_in(l2s_, copies.cores, writer->core), parameters_.read_peer_ps_per_byte.l3,
                 l3_latency);
  }
  const bool from_other_l3 = writer != nullptr && writer->l3 != reader.l3;
  // An L3 is more likely to keep data that several of its cores use.
  const double kept =
      from_other_l3 && !has_sibling(copies, reader) ? parameters_.l3_remote_share : 1;
  piece.settle_in_l3(share_in(l3s_, copies.l3s, reader.l3) * kept, parameters_.read_l3_ps_per_byte,
                     l3_latency);
  if (from_other_l3 && piece.unsettled > 0) {
    const Level apart = distance(reader, *writer);
    const double held = std::max(share_in(l3s_, copies.l3s, writer->l3),
                                 share_in(l2s_, copies.cores, writer->core));
    const double bytes =
        piece.settle(held, parameters_.read_peer_ps_per_byte[apart], coherence_.latency(apart));
    load(piece.bill, interconnect_.route(Interconnect::l3(writer->l3), Interconnect::l3(reader.l3)),
         bytes);
    load_home(piece, bytes);
  }
  bill_memory(piece, /*writing=*/false);
}

void Residency::bill_write(const Copies& copies, Piece piece) const {
  const Location& writer = piece.by;
  const Location* farthest = &writer;
  if (!copies.cores.empty()) {
    for (const int core : {copies.cores.front().cache, copies.cores.back().cache}) {
      const Location& other = geography_.core(core);
      if (distance(writer, other) > distance(writer, *farthest)) farthest = &other;
    }
  }

  const Level apart = distance(writer, *farthest);
  const double in_their_l2 = share_in(l2s_, copies.cores, farthest->core);
  piece.settle_in_l2(apart == Level::core ? in_their_l2 : 0);
  if (apart > Level::core) {
    const double held = apart == Level::l3
                            ? in_their_l2
                            : std::max(in_their_l2, share_in(l3s_, copies.l3s, farthest->l3));
    const double bytes =
        piece.settle(held, parameters_.write_peer_ps_per_byte[apart], coherence_.latency(apart));
    if (apart > Level::l3) load_home(piece, bytes);
    // A writer whose L3 already has a copy needs only ownership, so no data crosses the links.
    if (find(copies.l3s, writer.l3) == nullptr) {
      load(piece.bill,
           interconnect_.route(Interconnect::l3(farthest->l3), Interconnect::l3(writer.l3)), bytes);
    }
  }
  if (piece.unsettled == 0) return;
  piece.settle_in_l3(share_in(l3s_, copies.l3s, writer.l3), parameters_.write_l3_ps_per_byte,
                     coherence_.latency(Level::l3));
  bill_memory(piece, /*writing=*/true);
}

// Between L3s, the request for each line goes through the line's home.
void Residency::load_home(const Piece& piece, double bytes) const {
  if (bytes == 0) return;
  for_each_home(piece.range, [&](int numa, double share) {
    load(piece.bill, interconnect_.home(numa), share * bytes);
  });
}

/// Whether another core of the reader's L3 has held the bytes.
bool Residency::has_sibling(const Copies& copies, const Location& reader) const {
  const auto& cores = copies.cores;
  const auto place = std::ranges::lower_bound(cores, reader.core, {}, &Copies::Holder::cache);
  const auto next = place != cores.end() && place->cache == reader.core ? place + 1 : place;
  return (place != cores.begin() && geography_.core(place[-1].cache).l3 == reader.l3) ||
         (next != cores.end() && geography_.core(next->cache).l3 == reader.l3);
}

void Residency::bill_memory(Piece& piece, bool writing) const {
  if (piece.unsettled == 0) return;
  piece.bill.page_faults += touch_pages(piece.range, piece.by);
  const ByDistance& ps_per_byte =
      writing ? parameters_.write_memory_ps_per_byte : parameters_.read_memory_ps_per_byte;
  const double from_memory = piece.unsettled;
  const auto cache = Interconnect::l3(piece.by.l3);
  for_each_home(piece.range, [&](int numa, double share) {
    const Level apart = geography_.to_memory(piece.by, numa);
    piece.unsettled = from_memory;
    const double bytes = piece.settle(share, ps_per_byte[apart], coherence_.memory_latency(apart));
    load(piece.bill, interconnect_.route(interconnect_.memory(numa), cache), bytes);
    // A store first fetches its line, and later writes it back.
    if (writing) load(piece.bill, interconnect_.route(cache, interconnect_.memory(numa)), bytes);
    if (apart > Level::numa) piece.bill.remote_memory_bytes += bytes;
  });
}

std::size_t Residency::touch_pages(const Range& range, const Location& toucher) {
  Region& region = range.region;
  auto& homes = region.homes;
  const auto exists = [](int home, std::size_t) { return home != Region::untouched; };
  if (region.untouched_bytes == 0 || homes.all_of(range.begin, range.end, exists)) return 0;
  const bool first = region.only_home == Region::untouched;
  region.only_home = first || region.only_home == toucher.numa ? toucher.numa : Region::several;
  std::size_t faults = 0;
  homes.update(range.begin / page_bytes * page_bytes,
               std::min(round_up(range.end, page_bytes), range.region.bytes),
               [&](int& home, std::size_t begin, std::size_t end) {
                 if (home != Region::untouched) return;
                 home = toucher.numa;
                 region.untouched_bytes -= end - begin;
                 faults += divide_up(end - begin, page_bytes);
               });
  return faults;
}

double Residency::share_of_other_nodes(const Range& range, int numa) {
  double remote = 0;
  for_each_home(range, [&](int home, double share) {
    if (home != numa && home != Region::untouched) remote += share;
  });
  return remote;
}

void Residency::populate(const Range& range, const Location& home) {
  touch_pages(range, home);
  range.region.copies.update(range.begin, range.end, [&](Copies& copies, auto, auto) {
    copies = {{{home.core, Cache::at_setup}}, {{home.l3, Cache::at_setup}}, home.core};
  });
}

void Residency::hold(Copies& copies, const Location& holder, std::size_t bytes) {
  const auto refresh = [bytes](Copies::Holders& holders, int index, Cache& cache) {
    auto place = std::ranges::lower_bound(holders, index, {}, &Copies::Holder::cache);
    if (place != holders.end() && place->cache == index) {
      cache.drop(place->stamp, bytes);
    } else {
      place = holders.insert(place, {index, 0});
    }
    place->stamp = cache.admit(bytes);
  };
  refresh(copies.cores, holder.core, l2s_[holder.core]);
  refresh(copies.l3s, holder.l3, l3s_[holder.l3]);
}

void Residency::invalidate(Copies& copies, std::size_t bytes) {
  for (const auto& [core, stamp] : copies.cores) l2s_[core].drop(stamp, bytes);
  for (const auto& [l3, stamp] : copies.l3s) l3s_[l3].drop(stamp, bytes);
  copies.cores.clear();
  copies.l3s.clear();
  copies.writer = Copies::nobody;
  copies.used = true;
}

void Residency::read(const Range& range, const Location& reader, Bill& bill) {
  range.region.copies.update(
      range.begin, range.end, [&](Copies& copies, std::size_t begin, std::size_t end) {
        if (is_hot(copies, reader.core, /*writing=*/false)) return;
        bill_read(copies, {{range.region, begin, end}, reader, bill, bill.read_latency});
        hold(copies, reader, end - begin);
      });
}

void Residency::write(const Range& range, const Location& writer, Bill& bill) {
  Copies& joint = range.region.copies.join(
      range.begin, range.end, [&](Copies& copies, std::size_t begin, std::size_t end) {
        bill_write(copies, {{range.region, begin, end}, writer, bill, bill.write_latency});
        if (!copies.used) bill.new_bytes += end - begin;
        invalidate(copies, end - begin);
      });
  joint.writer = writer.core;
  hold(joint, writer, range.end - range.begin);
}

void Residency::stream(const Range& range, const Location& writer, Bill& bill) {
  range.region.copies.join(
      range.begin, range.end,
      [&](Copies& copies, std::size_t begin, std::size_t end) { invalidate(copies, end - begin); });
  bill.page_faults += touch_pages(range, writer);
  const auto bytes = static_cast<double>(range.end - range.begin);
  bill.stream_ps += bytes * parameters_.streaming_ps_per_byte;
  for_each_home(range, [&](int numa, double share) {
    const Level apart = geography_.to_memory(writer, numa);
    bill.write_latency = std::max(bill.write_latency, coherence_.memory_latency(apart));
    load(bill, interconnect_.route(Interconnect::l3(writer.l3), interconnect_.memory(numa)),
         share * bytes);
    if (apart > Level::numa) bill.remote_memory_bytes += share * bytes;
  });
}

}  // namespace shmsim
