// What a user writes to try an algorithm of their own: public headers, a function and one entry.
#include "shmsim/algorithms/comm.hpp"
#include "shmsim/models/machine/machine.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/scenarios/backends.hpp"
#include "shmsim/scenarios/benchmarks/measure.hpp"
#include "support/catch.hpp"

namespace {

using namespace shmsim;

constexpr Parameter laps{.name = "laps", .help = "Times around the ring", .preset = "1", .min = 1};

void relay(Comm& comm, const Call& call, const Arguments& arguments) {
  const int next = (comm.rank() + 1) % comm.size();
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  for (int lap = 0; lap < arguments.integer(laps); ++lap) {
    if (comm.rank() != call.root) comm.recv(call.out, previous);
    if (next != call.root) comm.send(call.out, next);
  }
}

/// Leaves out the last byte.
void careless(Comm& comm, const Call& call) {
  comm.run(Call::bcast(call.out.first(call.out.size() - 1), Type::int8, call.root));
}

class Outsider {
 public:
  Outsider() {
    registry_.add({Collective::bcast, "relay", "Each rank passes the data on", relay, {laps}});
    registry_.add({Collective::bcast, "careless", "Gives wrong results", careless});
  }

  Measurement simulate(std::string_view algorithm) const {
    const Machine machine = load_machine("xeon-6126");
    return measure_simulated(benchmark(algorithm), Library(registry_, "shmsim"), machine.topology(),
                             machine.parameters(), place(machine.topology(), "core", 4));
  }

  Measurement run(std::string_view algorithm) const {
    const Topology host = load_machine("host").topology();
    return measure_native(benchmark(algorithm), Library(registry_, "shmsim"), host,
                          place(host, "core", 4, Oversubscription::wrap));
  }

 private:
  Benchmark benchmark(std::string_view algorithm) const {
    return {.op = find_op("bcast"),
            .algorithm = registry_.parse(Collective::bcast, algorithm),
            .bytes = 1000,
            .root = 1,
            .verify = true};
  }

  Registry registry_ = built_in_registry();
};

TEST_CASE_METHOD(Outsider, "an algorithm from outside the tree runs on both back ends") {
  const Measurement once = simulate("relay");
  CHECK(once.ran == "relay");
  CHECK(simulate("relay:laps=10").latency_us > 2 * once.latency_us);
  CHECK(run("relay:laps=2").ran == "relay");
}

TEST_CASE_METHOD(Outsider, "a wrong result fails the measurement on both back ends") {
  CHECK_THROWS_WITH(simulate("careless"), Catch::Contains("wrong result: byte 999 of the output"));
  CHECK_THROWS_WITH(run("careless"), Catch::Contains("wrong result: byte 999 of the output"));
}

}  // namespace
