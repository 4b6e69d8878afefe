#include "shmsim/trace/recording/otf2/scorep_trace.hpp"

#include <cstdlib>
#include <numeric>
#include <regex>

#include "shmsim/base/errors.hpp"
#include "shmsim/trace/recording/otf2/scorep_calls.hpp"
#include "shmsim/trace/recording/otf2/scorep_sizes.hpp"

namespace shmsim::recording {
namespace {

/// A trace does not name the MPI library.
constexpr const char* assumed_library = "openmpi-4.1";

/// The global definitions that concern MPI, under the trace's own numbers.
struct ScorepDefinitions {
  struct Location {
    std::uint64_t records = 0;
    OTF2_LocationGroupRef process = 0;
  };

  static ScorepDefinitions& at(void* self) { return *static_cast<ScorepDefinitions*>(self); }
  static void subscribe(OTF2_GlobalDefReaderCallbacks* to);

  std::uint64_t ticks_per_second = 0;
  OTF2_TimeStamp first_tick = 0;
  std::unordered_map<OTF2_StringRef, std::string> strings;
  std::map<OTF2_RegionRef, OTF2_StringRef> functions;
  std::map<OTF2_LocationRef, Location> locations;
  std::map<OTF2_LocationGroupRef, std::uint64_t> threads;
  std::vector<OTF2_LocationRef> ranks;
  /// The group of MPI_COMM_SELF is empty.
  std::map<OTF2_GroupRef, Definitions::Members> groups;
  std::map<OTF2_CommRef, std::vector<OTF2_GroupRef>> comms;
};

void ScorepDefinitions::subscribe(OTF2_GlobalDefReaderCallbacks* to) {
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      to, [](void* self, auto resolution, auto begin, auto...) {
        at(self).ticks_per_second = resolution;
        at(self).first_tick = begin;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(to, [](void* self, auto id, const char* text) {
    at(self).strings[id] = text;
    return OTF2_CALLBACK_SUCCESS;
  });
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      to, [](void* self, auto id, auto name, auto, auto, auto /*role*/, auto paradigm, auto...) {
        if (paradigm == OTF2_PARADIGM_MPI) at(self).functions[id] = name;
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      to, [](void* self, auto id, auto /*name*/, auto type, auto records, auto process) {
        at(self).locations[id] = {records, process};
        if (type == OTF2_LOCATION_TYPE_CPU_THREAD && records > 0) ++at(self).threads[process];
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      to, [](void* self, auto id, auto /*name*/, auto type, auto paradigm, auto /*flags*/,
             auto size, const std::uint64_t* members) {
        if (paradigm != OTF2_PARADIGM_MPI) return OTF2_CALLBACK_SUCCESS;
        (type == OTF2_GROUP_TYPE_COMM_LOCATIONS ? at(self).ranks : at(self).groups[id])
            .assign(members, members + size);
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      to, [](void* self, auto id, auto /*name*/, auto group, auto...) {
        at(self).comms[id] = {group};
        return OTF2_CALLBACK_SUCCESS;
      });
  OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(
      to, [](void* self, auto id, auto /*name*/, auto first, auto second, auto...) {
        at(self).comms[id] = {first, second};
        return OTF2_CALLBACK_SUCCESS;
      });
}

ScorepTrace::Role role_of(const std::string& function) {
  using enum ScorepTrace::Role;
  static const std::regex waiting(
      "MPI_((Wait|Test)(all|any|some)?|Request_get_status|"
      "Probe|(I|M|Im)probe)");
  // Score-P has events for some of these, depending on its version.
  static const std::regex communicating(
      "MPI_(I?(neighbor_.*|barrier|bcast|all.*[^m]|gatherv?|scatterv?|reduce(_scatter.*)?|(ex)?"
      "scan)|"
      "(M|Im)recv|Isendrecv.*|Pready.*|Comm_(split.*|i?dup.*|create(_group)?|spawn.*|accept|"
      "connect)|"
      "(Cart|Graph|Dist_graph|Intercomm)_(create.*|sub|merge)|File_(open|close|sync|i?read.*|i?"
      "write.*)|"
      "R?(put|get|accumulate|get_accumulate)|Fetch_and_op|Compare_and_swap|"
      "Win_(create(_dynamic)?|allocate.*|fence|(un)?lock.*|flush.*|post|start|complete|wait))",
      std::regex::icase);
  if (function == "MPI_Init" || function == "MPI_Init_thread") return init;
  if (function == "MPI_Finalize") return finalize;
  if (std::regex_match(function, waiting)) return waits;
  return std::regex_match(function, communicating) ? communicates : local;
}

ScorepTrace::Function function_named(const std::string& name, std::size_t number) {
  ScorepTrace::Function function{static_cast<std::uint32_t>(number), role_of(name)};
  if (name == "MPI_Ssend" || name == "MPI_Issend") function.send_flags = Action::synchronous;
  if (name == "MPI_Bsend" || name == "MPI_Ibsend") function.send_flags = Action::detached;
  if (name.starts_with("MPI_Comm_dup")) function.creation = Action::Creation::dup;
  if (name.starts_with("MPI_Comm_split") || name == "MPI_Cart_sub") {
    function.creation = Action::Creation::split;
  }
  return function;
}

void add_ranks(ScorepDefinitions& found, Definitions& definitions) {
  Definitions::Members all(found.ranks.size());
  std::iota(all.begin(), all.end(), 0);
  definitions.comms = {all};
  for (const std::uint64_t rank : all) {
    const auto [records, process] = found.locations[found.ranks[rank]];
    definitions.ranks.push_back(
        {.number = found.ranks[rank], .records = records, .threads = found.threads[process]});
    definitions.comms.push_back({rank});
  }
}

void add_comms(ScorepDefinitions& found, Definitions& definitions, ScorepTrace& trace) {
  for (const auto& [id, groups] : found.comms) {
    // Teams of threads are communicators too.
    if (!found.groups.contains(groups.front())) continue;
    Definitions::Members members = found.groups[groups.front()];
    const auto number = static_cast<std::uint32_t>(definitions.comms.size());
    trace.comms[id] = members.empty() ? ScorepTrace::self : number;
    if (members.empty()) continue;
    if (groups.size() == 2) {
      definitions.intercomms[number] = members.size();
      std::ranges::copy(found.groups[groups.back()], std::back_inserter(members));
    }
    definitions.comms.push_back(std::move(members));
  }
  definitions.parents.assign(definitions.comms.size(), none);
}

/// Collects the volumes of the uneven calls. The n-th that a rank begins on a communicator is the
/// n-th of all its members.
class UnevenCallSurvey {
 public:
  UnevenCallSurvey(const Definitions& definitions, ScorepTrace& trace)
      : definitions_(definitions), trace_(trace) {}

  void add_rank(const std::filesystem::path& directory, int rank) {
    std::map<std::uint32_t, std::size_t> begun;
    std::vector<ScorepTrace::Part>& parts = trace_.parts.emplace_back();
    for (const auto& [ordinal, action] : uneven_calls_of(directory, rank)) {
      const Definitions::Members& members = definitions_.comms[action.comm];
      const auto [entry, is_new] =
          calls_.try_emplace({action.comm, begun[action.comm]++}, trace_.uneven_calls.size());
      const auto operation = static_cast<OTF2_CollectiveOp>(action.operation);
      if (is_new) {
        trace_.uneven_calls.push_back(
            {operation, action.comm, std::vector<Volume>(members.size())});
      }
      UnevenCall& call = trace_.uneven_calls[entry->second];
      const auto member = std::ranges::find(members, static_cast<std::uint64_t>(rank));
      if (member == members.end() || call.operation != operation) {
        throw InputError("{}: the collectives of rank {} do not match those of the others",
                         directory.string(), rank);
      }
      call.volumes[member - members.begin()] = {action.bytes, action.out_bytes};
      parts.push_back({ordinal, entry->second, action.peer});
    }
  }

 private:
  /// By ordinal, since non-blocking collectives are described when they end.
  std::map<std::uint64_t, Action> uneven_calls_of(const std::filesystem::path& directory,
                                                  int rank) const {
    std::map<std::uint64_t, Action> calls;
    ScorepCalls reader(directory, definitions_, rank);
    for (Event event; reader.read(event);) {
      for (const Action& action : event.actions) {
        const bool describes =
            action.kind == Action::Kind::collective || action.kind == Action::Kind::end_collective;
        if (describes && is_uneven(action)) calls[ScorepCalls::ordinal_of(action)] = action;
      }
    }
    return calls;
  }

  const Definitions& definitions_;
  ScorepTrace& trace_;
  std::map<std::pair<std::uint32_t, std::size_t>, std::size_t> calls_;
};

}  // namespace

Definitions read_scorep_definitions(const std::filesystem::path& directory, OTF2_Reader* reader) {
  char* text = nullptr;
  check(OTF2_Reader_GetCreator(reader, &text));
  const std::string creator = text != nullptr ? Owned<char, std::free>(text).get() : "";
  if (!creator.starts_with("Score-P")) {
    throw InputError(
        "{} was written by '{}', and only those of `shmsim record` and Score-P can be "
        "replayed",
        directory.string(), creator);
  }
  ScorepDefinitions found;
  if (!read_global_definitions(reader, ScorepDefinitions::subscribe, &found) ||
      found.ticks_per_second == 0) {
    throw InputError("{} is damaged", archive_paths(directory)[1].string());
  }
  if (found.ranks.empty())
    throw InputError("{} is not the trace of an MPI job", directory.string());

  const auto trace = std::make_shared<ScorepTrace>();
  trace->first_tick = found.first_tick;
  trace->ns_per_tick = std::nano::den / static_cast<double>(found.ticks_per_second);
  Definitions definitions{.library = assumed_library, .mpi = creator, .scorep = trace};
  for (const auto& [region, name] : found.functions) {
    trace->functions[region] = function_named(found.strings[name], definitions.functions.size());
    definitions.functions.push_back(found.strings[name]);
  }
  add_ranks(found, definitions);
  add_comms(found, definitions, *trace);
  UnevenCallSurvey survey(definitions, *trace);
  for (int rank = 0; rank < std::ssize(definitions.ranks); ++rank) survey.add_rank(directory, rank);
  return definitions;
}

}  // namespace shmsim::recording
