#include "flows.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>

namespace shmsim::sim {
namespace {

namespace s4u = simgrid::s4u;

constexpr double ps_in_second = 1e12;
/// The most that a round carries for one flow. This bounds how long a new flow waits for a round.
constexpr std::size_t turn_bytes = 64 * kib;

}  // namespace

Flows::Flows(s4u::Engine& engine, std::vector<s4u::Host*> hosts)
    : engine_(engine), hosts_(std::move(hosts)) {
  // The signal belongs to Activity in SimGrid 3.32, and to Comm in later versions. This form
  // compiles with both.
  s4u::Comm::on_completion_cb([this](const s4u::Activity& round) {
    if (const auto entry = under_way_.extract(&round)) ended_.push_back(entry.mapped());
  });
}

protocol::Route Flows::route(protocol::Ends ends) const {
  const s4u::Host* from = hosts_.at(ends.from);
  const s4u::Host* to = hosts_.at(ends.to);
  std::vector<s4u::Link*> links;
  double seconds = 0;
  from->route_to(to, links, &seconds);
  if (links.empty()) {
    throw std::runtime_error("no link leads from " + from->get_name() + " to " + to->get_name());
  }
  const s4u::Link* slowest = std::ranges::min(links, {}, &s4u::Link::get_bandwidth);
  if (slowest->get_bandwidth() < 1 || seconds < 0 || seconds > 1) {
    throw std::runtime_error("the route from " + from->get_name() + " to " + to->get_name() +
                             " needs some bandwidth, and a latency of 0 to 1 s");
  }
  return {picoseconds(seconds * ps_in_second), ps_in_second / slowest->get_bandwidth()};
}

void Flows::start(const protocol::Flow& flow) {
  advance(flow.start);
  Bundle& bundle = bundles_[{flow.ends.from, flow.ends.to}];
  bundle.ends = flow.ends;
  bundle.members.push_back({flow.name, flow.bytes});
  if (!bundle.round) begin_round(bundle);
}

void Flows::begin_round(Bundle& bundle) {
  std::size_t each = turn_bytes;
  for (const Member& member : bundle.members) each = std::min(each, member.bytes_left);
  for (Member& member : bundle.members) member.bytes_left -= each;
  bundle.round = s4u::Comm::sendto_async(hosts_[bundle.ends.from], hosts_[bundle.ends.to],
                                         each * bundle.members.size());
  under_way_[bundle.round.get()] = &bundle;
}

void Flows::end_round(Bundle& bundle) {
  bundle.round = nullptr;
  std::erase_if(bundle.members, [&](const Member& member) {
    if (member.bytes_left == 0) drained_.push_back({member.name, now_});
    return member.bytes_left == 0;
  });
  if (!bundle.members.empty()) begin_round(bundle);
}

Instant Flows::next_event() const {
  Instant next = Instant::max();
  for (auto* model : engine_.get_all_models()) {
    const double seconds = model->next_occurring_event(s4u::Engine::get_clock());
    if (seconds < 0) continue;
    const double at_ps = std::ceil((s4u::Engine::get_clock() + seconds) * ps_in_second);
    next = std::min(next, std::max(now_ + Duration(1), Instant(picoseconds(at_ps))));
  }
  return next;
}

// Advances one event at a time, because the end of a round starts the next round.
void Flows::advance(Instant until) {
  while (now_ < until) {
    now_ = std::min(until, next_event());
    const double seconds = static_cast<double>(now_.time_since_epoch().count()) / ps_in_second;
    engine_.run_until(std::max(seconds, s4u::Engine::get_clock()));
    for (Bundle* bundle : std::exchange(ended_, {})) end_round(*bundle);
  }
}

}  // namespace shmsim::sim
