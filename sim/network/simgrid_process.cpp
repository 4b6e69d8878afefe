#include "shmsim/sim/network/simgrid_process.hpp"

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/sockets.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view program_name = "shmsim-simgrid";

/// Beside the running program, as built or installed; for any other, where the library was built.
fs::path find_program() {
  std::error_code ignored;
  const fs::path beside =
      fs::read_symlink("/proc/self/exe", ignored).replace_filename(program_name);
  for (const fs::path& program : {beside, fs::path(SHMSIM_BUILD_DIR) / program_name}) {
    if (fs::exists(program, ignored)) return program;
  }
  throw RunError("several nodes need the program {}, which is missing", beside.string());
}

int checked(int result) {
  if (result < 0) throw RunError("cannot start {}: {}", program_name, std::strerror(errno));
  return result;
}

/// The first line that SimGrid wrote, in which the platform goes by the user's name for it.
std::string complaint_in(int log, std::string_view platform) {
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

SimGridProcess::Resources::~Resources() {
  for (const int descriptor : {platform, log, socket}) {
    if (descriptor >= 0) close(descriptor);
  }
  if (process < 0) return;
  kill(process, SIGKILL);
  waitpid(process, nullptr, 0);
}

SimGridProcess::SimGridProcess(const Network& network, int nodes)
    : name_(network.platform_file.empty() ? network.name : network.platform_file.string()) {
  start(network.platform_for(nodes));
  protocol::Greeting greeting{};
  require(receive_all(own_.socket, &greeting));
  if (greeting.version != protocol::version) {
    throw RunError("{} is from another version of shmsim", find_program().string());
  }
  if (greeting.hosts < nodes) {
    throw InputError("{} has {} hosts, and the case has {} nodes", name_, greeting.hosts, nodes);
  }
}

void SimGridProcess::start(const std::string& platform) {
  std::string program = find_program();
  own_.platform = checked(memfd_create("platform", MFD_CLOEXEC));
  own_.log = checked(memfd_create("log", MFD_CLOEXEC));
  for (std::string_view rest = platform; !rest.empty();) {
    rest.remove_prefix(checked(static_cast<int>(write(own_.platform, rest.data(), rest.size()))));
  }
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  own_.socket = ends[0];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, own_.platform, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, own_.log, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, own_.log, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], protocol::socket_descriptor);
  const std::array<char*, 2> arguments{program.data(), nullptr};
  const int error =
      posix_spawn(&own_.process, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw RunError("cannot start {}: {}", program, std::strerror(error));
}

void SimGridProcess::require(bool is_alive) const {
  if (is_alive) return;
  throw InputError("SimGrid cannot use the platform {}: {}", name_, complaint_in(own_.log, name_));
}

protocol::Route SimGridProcess::route(protocol::Ends ends) {
  const protocol::Question question{protocol::Question::Kind::route, ends};
  protocol::Route route{};
  require(send_all(own_.socket, &question) && receive_all(own_.socket, &route));
  return route;
}

Instant SimGridProcess::advance(std::span<const protocol::Flow> starting, Instant until,
                                std::vector<protocol::Drained>& drained) {
  const protocol::Question question{protocol::Question::Kind::advance, {}, until, starting.size()};
  protocol::Progress progress{};
  require(send_all(own_.socket, &question) &&
          send_all(own_.socket, starting.data(), starting.size()) &&
          receive_all(own_.socket, &progress));
  const std::size_t known = drained.size();
  drained.resize(known + progress.drained);
  require(receive_all(own_.socket, drained.data() + known, progress.drained));
  return progress.quiet_until;
}

void check_platform(const Network& network, int nodes) {
  SimGridProcess simgrid(network, nodes);
  for (int node = 1; node < nodes; ++node) {
    simgrid.route({0, node});
    simgrid.route({node, 0});
  }
}

}  // namespace shmsim::sim
