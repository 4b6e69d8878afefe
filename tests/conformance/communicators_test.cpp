// Split and dup: MPI's groups and order, and ids that are never shared, by every method.
#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "cluster.hpp"
#include "shmsim/algorithms/comm/sorting.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

Library library_with(std::string_view sort, std::string_view agreement,
                     std::string_view name = "shmsim", const Setting& other = {"cma", "on"}) {
  return {registry(),
          name,
          {other, {"sort", std::string(sort)}, {"context_id", std::string(agreement)}}};
}

/// The job's ranks in a communicator's order, as gathered through that communicator.
std::string roll_call(Comm& comm) {
  const char own = static_cast<char>('0' + comm.transport().rank());
  std::string all(comm.size(), '?');
  comm.run(
      Call::allgather(bytes_of(own), std::as_writable_bytes(std::span(all)), Blocks::equal(1)));
  return all;
}

std::vector<KeyAndRank> members_with(const std::vector<int>& keys) {
  std::vector<KeyAndRank> members;
  members.reserve(keys.size());
  for (const int key : keys) members.push_back({key, static_cast<int>(members.size())});
  return members;
}

}  // namespace

TEMPLATE_TEST_CASE("split gives MPI's groups and order", "", Simulated, Native, Cluster<3>) {
  const std::size_t method = GENERATE(0, 1, 2);
  const Library library = library_with(sort_names[method], context_id_method_names[method]);
  const auto found = TestType::run(library, 8, [](Comm& world) {
    constexpr std::array colours{7, -1, 0, 7, 0, 7, -32766, 7};
    constexpr std::array keys{5, 0, 3, INT32_MIN, 3, 5, 0, -1};
    const auto part = world.split(colours[world.rank()], keys[world.rank()]);
    if (!part) return std::string("none");
    // Ties go by the rank in the parent, not in the job.
    return roll_call(*part) + " " + roll_call(*part->split(0, 0)) + " " + roll_call(*part->dup());
  });
  const std::string sevens = "3705 3705 3705";
  const std::string zeros = "24 24 24";
  CHECK(found ==
        std::vector<std::string>{sevens, "none", zeros, sevens, zeros, sevens, "none", sevens});
}

TEMPLATE_TEST_CASE("live communicators never share an id", "", Simulated, Native, Cluster<3>) {
  const std::string_view agreement = GENERATE(from_range(context_id_method_names));
  const auto found = TestType::run(library_with("radix", agreement), 5, [](Comm& world) {
    std::mt19937 own_dice(world.rank());
    std::vector<std::unique_ptr<Comm>> live;
    for (int round = 0; round < 100; ++round) {
      const int colour = static_cast<int>(own_dice() % 3) - 1;
      auto made = round % 4 == 0 ? world.dup() : world.split(colour, 0);
      if (!made) continue;
      // Ranks that disagreed on the id would not receive each other's messages.
      expect(std::ssize(roll_call(*made)) == made->size());
      live.push_back(std::move(made));
      std::set<std::uint32_t> ids{world.group().context()};
      for (const auto& comm : live) expect(ids.insert(comm->group().context()).second);
      if (own_dice() % 4 == 0) {
        live.erase(live.begin() + static_cast<int>(own_dice() % live.size()));
      }
    }
    return std::to_string(live.size());
  });
  for (const std::string& alive : found) CHECK(std::stoi(alive) > 32);
}

TEST_CASE("only the iterated search pays for fragmented ids") {
  // Ranks 0 and 1 hold the even and the odd of ids 1 to N. Each round rejects two of them.
  // Each allreduce is one message from each rank.
  const auto [agreement, taken, id, calls] = GENERATE(table<std::string, unsigned, int, int>({
      {"iterated", 0, 1, 3},
      {"iterated", 10, 11, 3 + 2 * 5},
      {"bitmask", 10, 11, 1},
      {"bitmask", 100, 101, 2},
      {"highest", 100, 101, 1},
  }));
  const auto found = Simulated::run(
      library_with("radix", agreement, "mvapich2-2.3", {"MV2_USE_SHMEM_COLL", "0"}), 2,
      [last = taken](Comm& world) {
        for (unsigned held = 2 - world.rank(); held <= last; held += 2) {
          world.context_ids().take(held);
        }
        const std::uint32_t agreed = world.dup()->group().context();
        return fmt::format("id {} after {}", agreed, world.endpoint().traffic.messages);
      });
  CHECK(found == std::vector<std::string>(2, fmt::format("id {} after {}", id, calls)));
}

TEST_CASE("ids are used again, and running out of them is an error") {
  const Library library = library_with("radix", "bitmask");
  const auto found = Simulated::run(library, 1, [](Comm& world) {
    for (int round = 0; round < 3000; ++round) expect(world.dup()->group().context() == 1);
    for (std::uint32_t id = 1; id < 2048; ++id) world.context_ids().take(id);
    return complaint_of([&] { world.dup(); });
  });
  CHECK_THAT(found.front(), Catch::Contains("context_id=bitmask has 2048 ids"));
}

TEST_CASE("our own agreement searches the freed ids once the ids reach their end") {
  const auto found = Simulated::run(library_with("radix", "highest"), 2, [](Comm& world) {
    if (world.rank() == 1) world.context_ids().take(ContextIds::first_internal - 1);
    return std::to_string(world.dup()->group().context());
  });
  CHECK(found == std::vector<std::string>{"1", "1"});
}

TEST_CASE("every sort orders by key and then by rank") {
  const Sort sort = GENERATE(Sort::radix, Sort::mergesort, Sort::quicksort);
  const int spread = GENERATE(1, 5, 70'000, INT32_MAX);
  std::mt19937 dice;
  std::vector<int> keys(GENERATE(0, 1, 2, 777));
  for (int& key : keys) key = std::uniform_int_distribution(-spread, spread)(dice);
  std::vector<KeyAndRank> found = members_with(keys);
  std::vector<KeyAndRank> right = found;
  sort_by_key(found, sort);
  std::ranges::sort(right, {}, [](KeyAndRank a) { return std::pair(a.key, a.rank); });
  CHECK(std::ranges::equal(found, right, {}, &KeyAndRank::rank, &KeyAndRank::rank));
}

TEST_CASE("a sort costs the comparisons that it needs") {
  constexpr std::uint64_t n = 1024;
  std::vector<int> sorted(n);
  std::iota(sorted.begin(), sorted.end(), 0);
  std::vector<int> shuffled = sorted;
  std::ranges::shuffle(shuffled, std::mt19937());
  const auto cost = [](const std::vector<int>& keys, Sort sort) {
    std::vector<KeyAndRank> members = members_with(keys);
    return sort_by_key(members, sort);
  };
  CHECK(cost(sorted, Sort::quicksort) == n * (n - 1) / 2);
  CHECK(cost({sorted.rbegin(), sorted.rend()}, Sort::quicksort) == n * (n - 1) / 2);
  CHECK(cost(std::vector<int>(n), Sort::quicksort) == n * (n - 1) / 2);
  CHECK(cost(shuffled, Sort::quicksort) < 2 * n * 10);
  CHECK(cost(sorted, Sort::mergesort) == n * 10 / 2);
  CHECK(cost(shuffled, Sort::mergesort) < n * 10);
  CHECK(cost(sorted, Sort::radix) == n);
  CHECK(cost(shuffled, Sort::radix) == n + 2 * (2 * n + 256));  // Keys below 1024 have two bytes.
}

}  // namespace shmsim::test
