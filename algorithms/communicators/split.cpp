// MPI_Comm_split and MPI_Comm_dup, as both Open MPI and MPICH implement them.
#include <map>

#include "shmsim/algorithms/comm.hpp"
#include "shmsim/algorithms/communicators/agreement.hpp"
#include "shmsim/algorithms/communicators/sorting.hpp"
#include "shmsim/algorithms/profiles/library.hpp"

namespace shmsim {
namespace {

struct Wish {
  int colour;
  int key;
};

/// The colours and keys of all ranks, and the communicators that result from them.
class Ballot {
 public:
  struct Outcome {
    std::vector<int> ranks;
    std::uint64_t comparisons = 0;
  };

  explicit Ballot(int ranks) : wishes(ranks) {}

  /// Returns the sorted ranks of one colour. All colours and keys must have been gathered.
  const Outcome& outcome(int colour, Sort sort) {
    const auto [entry, is_new] = outcomes_.try_emplace(colour);
    Outcome& found = entry->second;
    if (!is_new) return found;
    std::vector<Applicant> applicants;
    for (int rank = 0; rank < std::ssize(wishes); ++rank) {
      if (wishes[rank].colour == colour) applicants.push_back({wishes[rank].key, rank});
    }
    found.comparisons = wishes.size() + sort_applicants(applicants, sort);
    for (const Applicant& applicant : applicants) found.ranks.push_back(applicant.rank);
    return found;
  }

  std::vector<Wish> wishes;

 private:
  std::map<int, Outcome> outcomes_;
};

/// Gathers every rank's colour and key. Ranks in one process share the table, so their allgather is
/// timing-only. When it ends on any rank, all ranks have begun it, and so have written their
/// entries.
std::shared_ptr<Ballot> gather_wishes(Comm& comm, Wish wish) {
  auto ballot = comm.once([&] { return Ballot(comm.size()); });
  ballot->wishes[comm.rank()] = wish;
  const Content content = comm.endpoint().commons != nullptr ? Content::timing_only : Content::real;
  const Scratch own(comm.endpoint(), sizeof(Wish), content);
  const Scratch all(comm.endpoint(), sizeof(Wish) * comm.size(), content);
  comm.copy(own, bytes_of(wish));
  comm.run(Call::allgather(own, all, Blocks::equal(sizeof(Wish))));
  comm.copy(std::as_writable_bytes(std::span(ballot->wishes)), all);
  return ballot;
}

}  // namespace

std::unique_ptr<Comm> Comm::split(int colour, int key) {
  const std::shared_ptr<Ballot> ballot = gather_wishes(*this, {colour, key});
  std::span<const int> ranks;
  if (colour >= 0) {
    const Creation& creation = library_.creation();
    const Ballot::Outcome& outcome = ballot->outcome(colour, creation.sort);
    endpoint_.charge({static_cast<double>(outcome.comparisons) * creation.compare.count});
    ranks = outcome.ranks;
  }
  return offspring(ranks, agree_on_context_id(*this));
}

std::unique_ptr<Comm> Comm::dup() {
  const std::uint32_t context = agree_on_context_id(*this);
  return std::unique_ptr<Comm>(new Comm(*this, once([&] { return membership_->twin(); }), context));
}

}  // namespace shmsim
