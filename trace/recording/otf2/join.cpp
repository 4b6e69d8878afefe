// Joins the ranks' parts into one archive.
#include <algorithm>
#include <map>
#include <tuple>

#include "shmsim/base/errors.hpp"
#include "shmsim/trace/recording/checksums.hpp"
#include "shmsim/trace/recording/files.hpp"
#include "shmsim/trace/recording/otf2/archive.hpp"

namespace shmsim::recording {
namespace {

namespace fs = std::filesystem;

/// Maps a part's local numbers to those of the joined archive.
using Renumbering = std::vector<std::uint32_t>;

/// A communicator's parent, its members, and the size of its first group if it has two.
using Origin = std::tuple<std::uint32_t, Definitions::Members, std::size_t>;

class Joiner {
 public:
  explicit Joiner(const Definitions& first)
      : whole_{.library = first.library,
               .mpi = first.mpi,
               .begin = first.begin,
               .end = first.end,
               .functions = first.functions} {}

  const Definitions& whole() const { return whole_; }

  void add(const Definitions& part, OTF2_DefWriter* renumberings) {
    whole_.begin = std::min(whole_.begin, part.begin);
    whole_.end = std::max(whole_.end, part.end);
    whole_.ranks.push_back(part.ranks.front());

    // All ranks create the children of one parent in the same order, so that order identifies them.
    // The children of different parents may be started in any order, by MPI_Comm_idup.
    std::map<Origin, int> made_before;
    Renumbering comms;
    for (std::uint32_t comm = 0; comm < part.comms.size(); ++comm) {
      const std::uint32_t parent = part.parents[comm] != none ? comms[part.parents[comm]] : none;
      const bool is_inter = part.intercomms.contains(comm);
      const Origin origin{parent, part.comms[comm], is_inter ? part.intercomms.at(comm) : 0};
      comms.push_back(
          number(comms_, {origin, made_before[origin]++}, whole_.comms, part.comms[comm]));
      if (is_inter) whole_.intercomms[comms.back()] = part.intercomms.at(comm);
      whole_.parents.resize(whole_.comms.size(), parent);
    }
    Renumbering windows;
    for (const std::uint32_t comm : part.windows) {
      windows.push_back(number(windows_, comms[comm], whole_.windows, comms[comm]));
    }
    write(renumberings, OTF2_MAPPING_COMM, comms);
    write(renumberings, OTF2_MAPPING_RMA_WIN, windows);
  }

 private:
  template <class Key, class Item>
  static std::uint32_t number(std::map<Key, std::uint32_t>& numbers, const Key& key,
                              std::vector<Item>& items, const Item& item) {
    const auto [entry, is_new] = numbers.try_emplace(key, items.size());
    if (is_new) items.push_back(item);
    return entry->second;
  }

  static void write(OTF2_DefWriter* out, OTF2_MappingType type, const Renumbering& numbers) {
    if (numbers.empty()) return;
    const Owned<OTF2_IdMap, OTF2_IdMap_Free> map(
        OTF2_IdMap_CreateFromUint32Array(numbers.size(), numbers.data(), false));
    check(OTF2_DefWriter_WriteMappingTable(out, type, map.get()));
  }

  Definitions whole_;
  std::map<std::pair<Origin, int>, std::uint32_t> comms_;
  std::map<std::uint32_t, std::uint32_t> windows_;
};

Definitions finished_part(const fs::path& directory, int rank) try {
  return read_definitions(part_of(directory, rank));
} catch (const InputError&) {
  throw RunError("rank {} did not reach MPI_Finalize, or cannot write to {}", rank,
                 directory.string());
}

}  // namespace

void join_parts(const fs::path& directory) {
  std::vector<Definitions> parts{finished_part(directory, 0)};
  const int ranks = static_cast<int>(parts.front().comms[world].size());
  for (int rank = 1; rank < ranks; ++rank) parts.push_back(finished_part(directory, rank));

  Archive archive = create_archive(directory);
  check(OTF2_Archive_OpenDefFiles(archive.get()));
  Joiner joiner(parts.front());
  for (int rank = 0; rank < ranks; ++rank) {
    OTF2_DefWriter* renumberings = OTF2_Archive_GetDefWriter(archive.get(), rank);
    joiner.add(parts[rank], renumberings);
    check(OTF2_Archive_CloseDefWriter(archive.get(), renumberings));
    fs::rename(events_file(part_of(directory, rank), rank), events_file(directory, rank));
  }
  check(OTF2_Archive_CloseDefFiles(archive.get()));
  write_definitions(archive.get(), joiner.whole());
  check(OTF2_Archive_Close(archive.release()));
  write_checksums(directory, ranks);
  remove_parts(directory);
}

}  // namespace shmsim::recording
