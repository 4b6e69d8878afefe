#include "shmsim/base/shell.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>

#include <unistd.h>

#include "shmsim/base/posix.hpp"
#include "shmsim/base/process.hpp"

namespace shmsim {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("+,-./:=@_").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
}

std::optional<std::string> output_of(const std::string& command) {
  auto [read_end, write_end] = make_pipe("start a shell");
  ChildProcess shell =
      start_program({"/bin/sh", "-c", command}, {{write_end.number(), STDOUT_FILENO}});
  write_end = Descriptor();
  std::string output;
  while (read_some(read_end.number(), output)) {
  }
  return shell.wait() == 0 ? std::optional(output) : std::nullopt;
}

int run_attached(const std::string& command) {
  const BlockedSignals awaited({SIGINT, SIGTERM, SIGCHLD});
  ChildProcess shell = start_program({"/bin/sh", "-c", command});
  while (true) {
    if (const std::optional<int> status = shell.try_wait()) return *status;
    siginfo_t arrival{};
    const int signal = sigwaitinfo(&awaited.set(), &arrival);
    // A terminal's Ctrl-C has already reached the command. Forwarding it would give `mpirun` a
    // second one, which it treats differently.
    if (signal > 0 && signal != SIGCHLD && arrival.si_code != SI_KERNEL) shell.send(signal);
  }
}

}  // namespace shmsim
