// shmsim-simgrid: runs SimGrid in a separate process for each simulation across nodes.
//
// SimGrid allows only one engine per process, aborts on some bad platforms, and takes longer to
// load than a small case takes to simulate. A separate process shields the simulator from all of
// that.
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <xbt/log.h>

#include "flows.hpp"
#include "shmsim/base/posix.hpp"

namespace shmsim::sim {
namespace {

namespace s4u = simgrid::s4u;
using protocol::socket_descriptor;

bool advance(Flows& flows, const protocol::Request& request) {
  std::vector<protocol::Flow> starting(request.flows);
  if (!receive_all(socket_descriptor, starting.data(), starting.size())) return false;
  for (const protocol::Flow& flow : starting) flows.start(flow);
  flows.advance(request.until);
  const std::vector<protocol::Drained> drained = flows.take_drained();
  const protocol::Progress progress{drained.size(), flows.next_event()};
  return send_all(socket_descriptor, &progress) &&
         send_all(socket_descriptor, drained.data(), drained.size());
}

bool answer(Flows& flows) {
  protocol::Request request{};
  if (!receive_all(socket_descriptor, &request)) return false;
  if (request.kind == protocol::Request::Kind::advance) return advance(flows, request);
  const protocol::Route route = flows.route(request.ends);
  return send_all(socket_descriptor, &route);
}

/// Returns the hosts in the order of the platform file. SimGrid may list hosts sorted by name, so
/// this takes the order in which their NetPoints are created.
std::vector<s4u::Host*> load_platform(s4u::Engine& engine) {
  using simgrid::kernel::routing::NetPoint;
  static std::vector<std::string> names;  // Static, because the callback outlives this call.
  NetPoint::on_creation.connect([](const NetPoint& point) {
    if (point.is_host()) names.push_back(point.get_name());
  });
  engine.load_platform("/dev/stdin");
  engine.seal_platform();
  std::vector<s4u::Host*> hosts(names.size());
  std::ranges::transform(names, hosts.begin(), s4u::Host::by_name);
  return hosts;
}

[[noreturn]] void serve() {
  xbt_log_control_set("root.threshold:error root.fmt:%m%n");
  s4u::Engine engine(protocol::program_name);
  // Plain max-min sharing of the stated bandwidths. The simulator adds each route's latency itself.
  for (const char* setting :
       {"network/model:CM02", "network/latency-factor:0", "network/bandwidth-factor:1",
        "network/TCP-gamma:0", "network/crosstraffic:0", "surf/precision:1e-13"}) {
    s4u::Engine::set_config(setting);
  }
  const std::vector<s4u::Host*> hosts = load_platform(engine);
  Flows flows(engine, hosts);
  const protocol::Handshake handshake{protocol::version, static_cast<int>(hosts.size())};
  send_all(socket_descriptor, &handshake);
  while (answer(flows)) {
  }
  std::_Exit(0);  // Skip the destructors, which are slow for a large platform.
}

}  // namespace
}  // namespace shmsim::sim

int main() try {
  // Die with the parent. During a long step, this process would not notice a closed socket.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_dump{};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  shmsim::sim::serve();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
