// MPI_Comm_split and MPI_Comm_dup, as both Open MPI and MPICH implement them.
#include <map>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/comm/context_ids.hpp"
#include "shmsim/algorithms/comm/sorting.hpp"

namespace shmsim {
namespace {

struct ColourAndKey {
  int colour;
  int key;
};

/// The colours and keys of all ranks, and the communicators that result from them.
class SplitTable {
 public:
  struct SortedRanks {
    std::vector<int> ranks;
    std::uint64_t comparisons = 0;
  };

  explicit SplitTable(int ranks) : entries(ranks) {}

  /// Returns the sorted ranks of one colour. All colours and keys must have been gathered.
  const SortedRanks& sorted(int colour, Sort sort) {
    const auto [entry, is_new] = by_colour_.try_emplace(colour);
    SortedRanks& found = entry->second;
    if (!is_new) return found;
    std::vector<KeyAndRank> members;
    for (int rank = 0; rank < std::ssize(entries); ++rank) {
      if (entries[rank].colour == colour) members.push_back({entries[rank].key, rank});
    }
    found.comparisons = entries.size() + sort_by_key(members, sort);
    for (const KeyAndRank& member : members) found.ranks.push_back(member.rank);
    return found;
  }

  std::vector<ColourAndKey> entries;

 private:
  std::map<int, SortedRanks> by_colour_;
};

/// Gathers every rank's colour and key. Ranks in one process share the table, so their allgather is
/// timing-only. When it ends on any rank, all ranks have begun it, and so have written their
/// entries.
std::shared_ptr<SplitTable> gather_split_table(Comm& comm, ColourAndKey own_entry) {
  auto table = comm.once([&] { return SplitTable(comm.size()); });
  table->entries[comm.rank()] = own_entry;
  const Content content =
      comm.endpoint().compute_once != nullptr ? Content::timing_only : Content::real;
  const Scratch own(comm.endpoint(), sizeof(ColourAndKey), content);
  const Scratch all(comm.endpoint(), sizeof(ColourAndKey) * comm.size(), content);
  comm.copy(own, bytes_of(own_entry));
  comm.run(Call::allgather(own, all, Blocks::equal(sizeof(ColourAndKey))));
  comm.copy(std::as_writable_bytes(std::span(table->entries)), all);
  return table;
}

}  // namespace

std::unique_ptr<Comm> Comm::split(int colour, int key) {
  const std::shared_ptr<SplitTable> table = gather_split_table(*this, {colour, key});
  std::span<const int> ranks;
  if (colour >= 0) {
    const CommCreation& creation = library_.creation();
    const SplitTable::SortedRanks& sorted = table->sorted(colour, creation.sort);
    transport().charge({static_cast<double>(sorted.comparisons) * creation.compare.count});
    ranks = sorted.ranks;
  }
  return make_subcommunicator(ranks, agree_on_context_id(*this));
}

std::unique_ptr<Comm> Comm::dup() {
  const std::uint32_t context = agree_on_context_id(*this);
  return std::unique_ptr<Comm>(
      new Comm(*this, once([&] { return membership_->duplicate(); }), context));
}

}  // namespace shmsim
