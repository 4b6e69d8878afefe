// The one way to start a process. A child outlives neither its handle nor its parent.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sys/resource.h>
#include <sys/types.h>

namespace shmsim {

class ChildProcess {
 public:
  enum class Fork : bool {
    normal,
    /// Runs no fork handlers and raises no SIGCHLD, for use inside another program. The child may
    /// only make system calls.
    hidden,
  };

  ChildProcess() = default;
  /// Forks a process that runs `body` and exits with its result. It gets SIGKILL if its parent
  /// dies. Throws RunError: "cannot start <what>".
  ChildProcess(std::string_view what, const std::function<int()>& body, Fork how = Fork::normal);
  ChildProcess(ChildProcess&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  ChildProcess& operator=(ChildProcess&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  /// Kills the process, and waits for it.
  ~ChildProcess();

  /// Whether there is a process that has not been waited for.
  explicit operator bool() const { return id_ > 0; }
  void send(int signal) const;

  // These return the status in the form of `waitpid`. The process must exist.

  int wait(rusage* usage = nullptr);
  /// Returns nothing if the process is still running.
  std::optional<int> try_wait();

 private:
  pid_t id_ = -1;
};

/// Describes a status of `wait`, as in "ended with status 1" or "ended by signal 9".
std::string ending_of(int status);

/// In a child's body: from now on, the parent's death sends this signal.
void set_parent_death_signal(int signal);

/// The program gets this process's descriptor `from` under the number `to`.
struct Redirection {
  int from;
  int to;
};

/// Starts the program that the first word names, searching the PATH. It gets SIGTERM if this
/// process dies, so that it can end its own children. Throws RunError.
ChildProcess start_program(std::vector<std::string> words,
                           const std::vector<Redirection>& redirections = {});

}  // namespace shmsim
