#include "shmsim/base/shell.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdio>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"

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
  std::FILE* pipe = popen(command.c_str(), "re");
  if (pipe == nullptr) return std::nullopt;
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  return pclose(pipe) == 0 ? std::optional(output) : std::nullopt;
}

int run_attached(const std::string& command) {
  sigset_t awaited;
  sigset_t former;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, &former);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &former, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent) execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(1);
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t arrival{};
    const int signal = sigwaitinfo(&awaited, &arrival);
    // A terminal's Ctrl-C has already reached the command. Forwarding it would give `mpirun` a
    // second one, which it treats differently.
    if (signal > 0 && signal != SIGCHLD && arrival.si_code != SI_KERNEL) kill(child, signal);
  }
  sigprocmask(SIG_SETMASK, &former, nullptr);
  if (child < 0) fail("start a process");
  return status;
}

}  // namespace shmsim
