#include "shmsim/models/machine/rankfile.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"

namespace shmsim {
namespace {

/// A rankfile has no syntax to say that its slots are hardware threads. We write this comment
/// instead, and recognise it when reading.
constexpr std::string_view thread_slots_comment = "# Slots are hardware threads";

/// Open MPI 4 and 5 silently truncate a longer slot list.
constexpr std::size_t max_slot_list_chars = 63;

std::map<unsigned, Location> by_os_index(const std::vector<Topology::Thread>& threads) {
  std::map<unsigned, Location> locations;
  for (const auto& [location, os_index] : threads) locations[os_index] = location;
  return locations;
}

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

/// Calls `read` with each `Line`, and blames any InputError on that line.
template <class Read>
void for_each_rank_line(std::string_view text, std::string_view source, Read read) {
  for (TextLines lines(text, source); lines.next();) {
    const std::string_view commented = lines.line();
    const std::string content =
        normalise_spaces(commented.substr(0, std::min(commented.find('#'), commented.find("//"))));
    if (!content.empty()) blaming(lines.origin(), [&] { read(parse_line(content)); });
  }
}

/// Parses comma-separated ranges. Open MPI allows the initial of `what` as a prefix, as in `S0:C1`.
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
  SlotParser(const Topology& topology, bool thread_slots)
      : all_(topology.launcher_threads),
        usable_(by_os_index(topology.threads)),
        slots_(core_bindings(all_)) {
    for (const Binding& core : slots_) {
      const std::size_t socket = all_[core.front()].location.socket;
      cores_by_socket_.resize(std::max(cores_by_socket_.size(), socket + 1));
      cores_by_socket_[socket].push_back(core);
    }
    if (!thread_slots) return;
    slots_.clear();
    for (const Topology::Thread& thread : all_) slots_.push_back({thread.location.thread});
  }

  /// Parses `CORES`, `SOCKETS:CORES` or `SOCKETS:CORES:THREADS`, or several of these separated by
  /// semicolons.
  Binding parse(std::string_view slots) const {
    std::set<int> threads;
    for (const std::string_view slot : split(slots, ';')) {
      const std::vector<std::string_view> levels = split(slot, ':');
      if (levels.size() > 3) throw InputError("'{}' has more than SOCKET:CORE:THREAD", slot);
      if (levels.size() == 1) {
        collect(slots_, levels[0], "*", threads);
        continue;
      }
      for (const int socket : parse_indices("socket", levels[0], cores_by_socket_.size())) {
        collect(cores_by_socket_[socket], levels[1], levels.size() == 3 ? levels[2] : "*", threads);
      }
    }
    Binding binding;
    for (const int thread : threads) {
      const auto usable = usable_.find(all_[thread].os_index);
      if (usable != usable_.end()) binding.push_back(usable->second.thread);
    }
    if (binding.empty()) {
      throw InputError("slot={} is outside the affinity that the machine was described under",
                       trim(slots));
    }
    return binding;
  }

 private:
  static void collect(const Bindings& among, std::string_view cores, std::string_view threads,
                      std::set<int>& found) {
    for (const int core : parse_indices("core", cores, among.size())) {
      for (const int thread : parse_indices("thread", threads, among[core].size())) {
        found.insert(among[core][thread]);
      }
    }
  }

  const std::vector<Topology::Thread>& all_;
  std::map<unsigned, Location> usable_;
  Bindings slots_;  // The cores or threads to which a number without a socket refers.
  std::vector<Bindings> cores_by_socket_;
};

}  // namespace

std::vector<Host> parse_rankfile(std::string_view text, std::string_view source,
                                 const Topology& topology, int ranks, int nodes) {
  const SlotParser slots(topology, text.find(thread_slots_comment) != std::string_view::npos);
  Bindings bindings(ranks);
  std::set<std::string> names;
  std::vector<std::string> host_of(ranks);
  for_each_rank_line(text, source, [&](const Line& line) {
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

int ranks_in_rankfile(std::string_view text, std::string_view source) {
  int ranks = 0;
  for_each_rank_line(text, source, [&](const Line&) { ++ranks; });
  return ranks;
}

bool needs_thread_slots(const Topology& topology, const Bindings& bindings) {
  const std::map<unsigned, Location> seen = by_os_index(topology.launcher_threads);
  const Bindings seen_cores = core_bindings(topology.launcher_threads);
  const Bindings usable_cores = core_bindings(topology.threads);
  const auto is_partly_usable = [&](int thread) {
    const auto& [location, os_index] = topology.threads[thread];
    return usable_cores[location.core].size() < seen_cores[seen.at(os_index).core].size();
  };
  return shares_a_core(topology, bindings) ||
         std::ranges::any_of(bindings, [&](const Binding& binding) {
           return std::ranges::any_of(binding, is_partly_usable);
         });
}

std::string format_rankfile(const Topology& topology, const Bindings& bindings) {
  const std::map<unsigned, Location> seen = by_os_index(topology.launcher_threads);
  const bool thread_slots = needs_thread_slots(topology, bindings);
  std::string text;
  if (thread_slots) {
    text = fmt::format("{}: Open MPI 4 needs --use-hwthread-cpus, and 5 needs :hwtcpus\n",
                       thread_slots_comment);
  }
  for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
    std::vector<int> slots;
    for (const int thread : bindings[rank]) {
      const Location& location = seen.at(topology.threads[thread].os_index);
      slots.push_back(thread_slots ? location.thread : location.core);
    }
    const std::string list = format_index_ranges(slots, ',');
    if (list.size() > max_slot_list_chars) {
      throw InputError(
          "the cores of rank {} are too scattered for a rankfile: Open MPI reads only {} "
          "characters of slot={}",
          rank, max_slot_list_chars, list);
    }
    text += fmt::format("rank {}=localhost slot={}\n", rank, list);
  }
  return text;
}

}  // namespace shmsim
