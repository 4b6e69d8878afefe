// Every other test of results relies on this check, so it must detect each kind of wrong result.
#include "shmsim/scenarios/benchmarks/payload.hpp"

#include "shmsim/scenarios/backends.hpp"
#include "support/back_ends.hpp"
#include "support/catch.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

/// Runs `implementation` in place of the collective on 3 ranks, and returns the check's message.
template <class Implementation>
std::string verdict(const CallSpec& problem, Implementation implementation) {
  const Registry registry = built_in_registry();
  return complaint_of([&] {
    Simulated::run(Library(registry, "shmsim"), 3, [&](Comm& comm) {
      const Payload payload(problem, comm.rank(), comm.size());
      const Scratch memory(comm.endpoint(), payload.bytes(), Content::real);
      payload.fill(comm.endpoint(), memory, 1);
      implementation(comm, payload.call(memory));
      payload.check(comm.endpoint(), memory, 1);
      return std::string();
    });
  });
}

void clobber(Comm& comm, const std::byte* address) {
  std::byte value{};
  comm.copy({&value, 1}, {address, 1});
  comm.copy({const_cast<std::byte*>(address), 1}, bytes_of(~value));
}

TEST_CASE("the check of a result refuses") {
  const CallSpec sum{
      .collective = Collective::allreduce, .bytes = 64, .type = Type::float32, .margin = 4};
  const auto after_the_call = [&](auto fault) {
    return verdict(sum, [&](Comm& comm, const Call& call) {
      comm.run(call);
      fault(comm, call);
    });
  };

  SECTION("no right one") {
    CHECK(after_the_call([](Comm&, const Call&) {}).empty());
  }
  SECTION("a call that does nothing") {
    CHECK_THAT(verdict(sum, [](Comm&, const Call&) {}), Contains("as before the call"));
  }
  SECTION("another reduction") {
    const auto maximum = [](Comm& comm, Call call) {
      call.reduction = Operator::max;
      comm.run(call);
    };
    CHECK_THAT(verdict(sum, maximum), Contains("of the output"));
  }
  SECTION("a changed input") {
    CHECK_THAT(after_the_call([](Comm& comm, const Call& call) { clobber(comm, &call.in[5]); }),
               Contains("byte 5 of the input"));
  }
  SECTION("a write past the end") {
    const auto overrun = [](Comm& comm, const Call& call) { clobber(comm, call.out.data() + 64); };
    CHECK_THAT(after_the_call(overrun), Contains("outside the buffers"));
  }
  SECTION("blocks in the wrong order") {
    const auto reversed = [](Comm& comm, const Call& call) {
      comm.split(0, -comm.rank())->run(call);
    };
    CHECK_THAT(verdict({.collective = Collective::alltoall, .bytes = 4}, reversed),
               Contains("of the output"));
  }
}

}  // namespace
}  // namespace shmsim::test
