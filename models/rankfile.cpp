#include "shmsim/models/rankfile.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/lines.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

struct Line {
  int rank = 0;
  std::string host;
  std::string slots;
};

Line parse_line(std::string_view text) {
  std::string spaced = lower_case(text);
  std::ranges::replace(spaced, '=', ' ');
  std::istringstream words(spaced);
  std::string rank_word;
  std::string rank;
  std::string slot_word;
  Line line;
  words >> rank_word >> rank >> line.host >> slot_word;
  std::getline(words, line.slots);
  if (rank_word != "rank" || (slot_word != "slot" && slot_word != "slots") ||
      trim(line.slots).empty()) {
    throw InputError("'{:.80}' is not of the form 'rank 0=HOST slot=SOCKET:CORE'", text);
  }
  line.rank = static_cast<int>(parse_integer(rank, 0, std::numeric_limits<int>::max()));
  return line;
}

/// Ranges with commas between them. Open MPI allows the initial of `what` in front, as in `S0:C1`.
std::vector<int> parse_indices(std::string_view what, std::string_view text, std::size_t count) {
  if (text.starts_with(what.front())) text.remove_prefix(1);
  std::set<int> indices;
  for (const std::string_view range : split(text, ',')) {
    const std::vector<int> some = parse_index_range(what, range, static_cast<int>(count));
    indices.insert(some.begin(), some.end());
  }
  return {indices.begin(), indices.end()};
}

class SlotParser {
 public:
  explicit SlotParser(const Topology& topology)
      : cores_(core_bindings(topology)), cores_by_socket_(topology.sockets) {
    for (const Binding& core : cores_) {
      cores_by_socket_[topology.threads[core.front()].location.socket].push_back(core);
    }
  }

  /// `CORES`, `SOCKETS:CORES` or `SOCKETS:CORES:THREADS`, or several with semicolons between them.
  Binding parse(std::string_view slots) const {
    std::set<int> threads;
    for (const std::string_view slot : split(slots, ';')) {
      const std::vector<std::string_view> levels = split(slot, ':');
      if (levels.size() > 3) throw InputError("'{}' has more than SOCKET:CORE:THREAD", slot);
      if (levels.size() == 1) {
        collect(cores_, levels[0], "*", threads);
        continue;
      }
      for (const int socket : parse_indices("socket", levels[0], cores_by_socket_.size())) {
        collect(cores_by_socket_[socket], levels[1], levels.size() == 3 ? levels[2] : "*", threads);
      }
    }
    return {threads.begin(), threads.end()};
  }

 private:
  static void collect(const std::vector<Binding>& among, std::string_view cores,
                      std::string_view threads, std::set<int>& found) {
    for (const int core : parse_indices("core", cores, among.size())) {
      for (const int thread : parse_indices("thread", threads, among[core].size())) {
        found.insert(among[core][thread]);
      }
    }
  }

  std::vector<Binding> cores_;
  std::vector<std::vector<Binding>> cores_by_socket_;
};

}  // namespace

std::vector<int> parse_index_range(std::string_view what, std::string_view text, int count) {
  const std::size_t dash = text.find('-', 1);
  const auto index = [&](std::string_view digits, int min) {
    return static_cast<int>(blaming(what, [&] { return parse_integer(digits, min, count - 1); }));
  };
  const bool all = text == "*";
  const int first = all ? 0 : index(text.substr(0, dash), 0);
  int last = all ? count - 1 : first;
  if (dash != std::string_view::npos) last = index(text.substr(dash + 1), first);
  std::vector<int> indices(last - first + 1);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

std::vector<Binding> core_bindings(const Topology& topology) {
  std::vector<Binding> cores(topology.cores.size());
  for (const Topology::Thread& thread : topology.threads) {
    cores[thread.location.core].push_back(thread.location.thread);
  }
  return cores;
}

std::vector<Host> parse_rankfile(std::string_view text, std::string_view source,
                                 const Topology& topology, int ranks, int nodes) {
  const SlotParser slots(topology);
  std::vector<Binding> bindings(ranks);
  std::set<std::string> names;
  std::vector<std::string> host_of(ranks);
  for (Lines lines(text, source); lines.next();) {
    const std::string_view commented = lines.line();
    const std::string content =
        tidy(commented.substr(0, std::min(commented.find('#'), commented.find("//"))));
    if (content.empty()) continue;
    blaming(lines.origin(), [&] {
      const Line line = parse_line(content);
      if (line.rank >= ranks) return;
      if (!names.contains(line.host) && std::ssize(names) == nodes) {
        throw InputError("the hosts '{}' and '{}' differ, but the case has {} (see --nodes)",
                         *names.begin(), line.host,
                         nodes == 1 ? "one node" : fmt::format("only {} nodes", nodes));
      }
      host_of[line.rank] = *names.insert(line.host).first;
      if (!bindings[line.rank].empty()) throw InputError("rank {} is given twice", line.rank);
      bindings[line.rank] = slots.parse(line.slots);
    });
  }
  const auto missing = std::ranges::find_if(bindings, &Binding::empty);
  if (missing != bindings.end()) {
    throw InputError("{} has no line for rank {}, and the case has {} ranks", source,
                     missing - bindings.begin(), ranks);
  }

  std::vector<Host> hosts;
  std::map<std::string_view, std::size_t> positions;
  for (int rank = 0; rank < ranks; ++rank) {
    const auto [position, is_new] = positions.try_emplace(host_of[rank], hosts.size());
    if (is_new) hosts.emplace_back();
    hosts[position->second].ranks.push_back(rank);
    hosts[position->second].bindings.push_back(std::move(bindings[rank]));
  }
  return hosts;
}

}  // namespace shmsim
