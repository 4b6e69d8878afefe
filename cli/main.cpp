// The command line: options in, text out.
#include <csignal>

#include <fcntl.h>
#include <unistd.h>

#include "completion.hpp"
#include "parser.hpp"
#include "perform.hpp"
#include "shmsim/native/processes.hpp"

namespace shmsim::cli {
namespace {

enum ExitStatus : std::uint8_t { success = 0, run_failed = 1, bad_input = 2 };

/// Repairs the file descriptors and signal dispositions that the process has inherited.
void reset_inherited_state() {
  // Otherwise a file opened later could get a closed stream's descriptor, and receive its output.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  // If SIGCHLD is ignored, the kernel discards the exit statuses of ranks and workers.
  std::signal(SIGCHLD, SIG_DFL);
  // Make a write past `ulimit -f` fail like one to a full disk. Unlike SIG_IGN, an empty handler is
  // not inherited by other programs.
  std::signal(SIGXFSZ, [](int) {});
}

ExitStatus run_command_line(int argc, const char* const* argv) {
  if (argc > 2 && argv[1] == completion_option) {
    print(completions_of({argv + 2, argv + argc}));
    return success;
  }
  const CommandLine line = parse_command_line(argc, argv);
  if (line.command != nullptr) return perform(line) ? success : run_failed;
  print(line.text);
  return success;
}

}  // namespace
}  // namespace shmsim::cli

int main(int argc, char** argv) {
  using namespace shmsim;
  using namespace shmsim::cli;
  reset_inherited_state();
  try {
    return run_command_line(argc, argv);
  } catch (const InputError& error) {
    say(error.what());
    return bad_input;
  } catch (const native::Interrupted& interrupted) {
    say(interrupted.what());
    // A shell leaves its loop only if the child dies of the signal.
    std::raise(interrupted.signal);
    return run_failed;
  } catch (const std::bad_alloc&) {
    say("out of memory; see `ulimit -v`, or ask for fewer ranks or cases");
    return run_failed;
  } catch (const std::exception& error) {
    say(error.what());
    return run_failed;
  }
}
