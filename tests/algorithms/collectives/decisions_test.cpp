#include "support/back_ends.hpp"
#include "support/catch.hpp"
#include "support/registry.hpp"

namespace shmsim::test {
namespace {

void send_nothing(Comm& /*comm*/, const Call& /*call*/) {}

/// How often a rank selects an algorithm in three rounds of bcasts of so many sizes.
int selections_for(std::size_t sizes, const std::string& algorithm) {
  int selections = 0;
  Registry registry = built_in_registry();
  const auto count = [&](const Shape&, const Arguments&) {
    ++selections;
    return std::optional<Refusal>();
  };
  registry.add({Collective::bcast, "counted", "", send_nothing, {}, count});
  Simulated::run(Library(registry, "shmsim"), 1, [&](Comm& comm) {
    const Scratch buffer(comm.endpoint(), sizes, Content::real);
    const Choice choice = registry.parse(Collective::bcast, algorithm);
    selections = 0;
    for (std::size_t call = 0; call < 3 * sizes; ++call) {
      comm.run(Call::bcast(buffer.first(1 + call % sizes), Type::int8, 0), &choice);
    }
    return std::string();
  });
  return selections;
}

}  // namespace

TEST_CASE("a communicator selects an algorithm once for each size, in whatever order they come") {
  CHECK(selections_for(40, "counted") == 40);
  CHECK(selections_for(40, "hierarchical:across=counted") == 40);
}

TEST_CASE("a communicator does not keep its selections without limit") {
  CHECK(selections_for(5000, "counted") > 5000);
}

}  // namespace shmsim::test
