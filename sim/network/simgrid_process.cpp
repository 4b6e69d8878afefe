#include "shmsim/sim/network/simgrid_process.hpp"

#include <tuple>

#include <sys/mman.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/paths.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::sim {
namespace {

using protocol::program_name;

std::string find_program() {
  if (const auto program = find_helper(program_name)) return *program;
  throw RunError(
      "several nodes need the program {}, which is missing from this installation. Install SimGrid "
      "with its headers (libsimgrid-dev on Debian), and build again",
      program_name);
}

/// Returns the first line of SimGrid's log, with `/dev/stdin` replaced by the user's name for the
/// platform.
std::string first_error_in(int log, std::string_view platform) {
  std::string text(kib, '\0');
  text.resize(std::max<ssize_t>(0, pread(log, text.data(), text.size(), 0)));
  text = split(trim(text), '\n').front();
  constexpr std::string_view alias = "/dev/stdin";
  if (const std::size_t at = text.find(alias); at != std::string::npos) {
    text.replace(at, alias.size(), platform);
  }
  return text.empty() ? "it stopped without a reason" : text;
}

}  // namespace

SimGridProcess::SimGridProcess(const Network& network, int nodes)
    : name_(network.platform_file.empty() ? network.name : network.platform_file.string()) {
  start(network.platform_for(nodes));
  protocol::Handshake handshake{};
  require(receive_all(socket_.number(), &handshake));
  if (handshake.version != protocol::version) {
    throw RunError("{} is from another version of shmsim", find_program());
  }
  if (handshake.hosts < nodes) {
    throw InputError("{} has {} hosts, and the case has {} nodes", name_, handshake.hosts, nodes);
  }
}

void SimGridProcess::start(const std::string& platform) {
  const std::string program = find_program();
  const std::string starting = "start " + program;
  const Descriptor input(memfd_create("platform", MFD_CLOEXEC));
  log_ = Descriptor(memfd_create("log", MFD_CLOEXEC));
  if (!input || !log_ || !write_all(input.number(), platform)) fail(starting);
  Descriptor far_end;
  std::tie(socket_, far_end) = socket_pair(starting);

  child_ = start_program({program}, {{input.number(), STDIN_FILENO},
                                     {log_.number(), STDOUT_FILENO},
                                     {log_.number(), STDERR_FILENO},
                                     {far_end.number(), protocol::socket_descriptor}});
}

void SimGridProcess::require(bool answered) const {
  if (answered) return;
  throw InputError("SimGrid cannot use the platform {}: {}", name_,
                   first_error_in(log_.number(), name_));
}

protocol::Route SimGridProcess::route(protocol::Ends ends) {
  const protocol::Request request{protocol::Request::Kind::route, ends};
  protocol::Route route{};
  require(send_all(socket_.number(), &request) && receive_all(socket_.number(), &route));
  return route;
}

SimGridProcess::Advance SimGridProcess::advance(std::span<const protocol::Flow> starting,
                                                Instant until) {
  const protocol::Request request{protocol::Request::Kind::advance, {}, until, starting.size()};
  protocol::Progress progress{};
  require(send_all(socket_.number(), &request) &&
          send_all(socket_.number(), starting.data(), starting.size()) &&
          receive_all(socket_.number(), &progress));
  std::vector<protocol::Drained> drained(progress.drained);
  require(receive_all(socket_.number(), drained.data(), drained.size()));
  return {std::move(drained), progress.quiet_until};
}

void require_simgrid() {
  [[maybe_unused]] static const std::string found = find_program();
}

void check_platform(const Network& network, int nodes) {
  SimGridProcess simgrid(network, nodes);
  for (int node = 1; node < nodes; ++node) {
    simgrid.route({0, node});
    simgrid.route({node, 0});
  }
}

}  // namespace shmsim::sim
