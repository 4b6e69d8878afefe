#include "shmsim/native/processes.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <deque>
#include <optional>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"

namespace shmsim::native {
namespace {

using Body = std::function<std::string(int)>;

/// The last byte that a rank writes to its pipe. It says what kind of text precedes it.
enum class Ending : char { report = 'r', input_error = 'i', run_error = 'e' };

/// While an instance exists, SIGINT and SIGTERM arrive through a descriptor, unless they are
/// ignored.
class Interrupts {
 public:
  Interrupts() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
    }
    arrivals_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!arrivals_) fail("watch for signals");
    sigprocmask(SIG_BLOCK, &signals, &former_mask_);
  }
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts() { restore(); }

  void restore() const { sigprocmask(SIG_SETMASK, &former_mask_, nullptr); }
  int descriptor() const { return arrivals_.number(); }

  void throw_if_any() const {
    signalfd_siginfo arrival{};
    if (read(descriptor(), &arrival, sizeof arrival) <= 0) return;
    throw Interrupted(static_cast<int>(arrival.ssi_signo));
  }

 private:
  Descriptor arrivals_;
  sigset_t former_mask_{};
};

void end_as_orphan(int /*signal*/) {
  write_all(STDERR_FILENO, "shmsim: the launcher was killed, so its ranks stop\n");
  _exit(1);
}

/// Asks the kernel to end this process when its launcher dies. Rank 0 first prints a message.
void follow(pid_t launcher, int rank) {
  if (rank == 0) std::signal(SIGUSR1, end_as_orphan);
  prctl(PR_SET_PDEATHSIG, static_cast<unsigned long>(rank == 0 ? SIGUSR1 : SIGKILL));
  if (getppid() != launcher) _exit(1);
}

std::string last_words(int rank, const Body& body) noexcept {
  const auto marked = [](std::string text, Ending ending) {
    return text += static_cast<char>(ending);
  };
  try {
    return marked(body(rank), Ending::report);
  } catch (const InputError& error) {
    return marked(error.what(), Ending::input_error);
  } catch (const std::exception& error) {
    return marked(error.what(), Ending::run_error);
  }
}

/// The launcher's handle on a rank's process. End of file on the pipe means that the process has
/// ended.
class Process {
 public:
  Process(int rank, const Body& body, const Interrupts& interrupts) : rank_(rank) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(fmt::format("make a pipe for rank {}", rank));
    pipe_ = Descriptor(ends[0]);
    const Descriptor write_end(ends[1]);
    const pid_t launcher = getpid();
    id_ = fork();
    if (id_ < 0) fail(fmt::format("start rank {}", rank));
    if (id_ > 0) return;

    // A terminal sends Ctrl-C to every rank too, but only the launcher should act on it.
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGTERM, SIG_DFL);
    interrupts.restore();
    follow(launcher, rank);
    write_all(write_end.number(), last_words(rank, body));
    _exit(0);  // Skip the inherited stream buffers and exit handlers, which belong to the launcher.
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    stop();
    if (running()) bury();
  }

  bool running() const { return static_cast<bool>(pipe_); }
  int descriptor() const { return pipe_.number(); }

  void stop() const {
    if (running()) kill(id_, SIGKILL);
  }

  /// Reads what the pipe holds, or reaps the process if it has ended.
  void listen() {
    std::array<char, 4096> buffer{};
    const ssize_t count = read(descriptor(), buffer.data(), buffer.size());
    if (count > 0) text_.append(buffer.data(), count);
    if (count == 0) bury();
  }

  bool died() const { return !running() && !ending_; }
  bool failed() const { return !running() && ending_ != Ending::report; }
  const std::string& report() const { return text_; }

  [[noreturn]] void throw_failure() const {
    if (ending_ == Ending::input_error) throw InputError("{}", text_);
    if (ending_ == Ending::run_error) throw RunError("rank {}: {}", rank_, text_);
    if (WIFSIGNALED(status_)) {
      throw RunError("rank {} died of signal {} ({})", rank_, WTERMSIG(status_),
                     strsignal(WTERMSIG(status_)));
    }
    throw RunError("rank {} exited early, with status {}", rank_, WEXITSTATUS(status_));
  }

 private:
  void bury() {
    status_ = reap(id_);
    pipe_ = Descriptor();
    if (status_ != 0 || text_.empty()) return;
    ending_ = static_cast<Ending>(text_.back());
    text_.pop_back();
  }

  int rank_;
  pid_t id_ = 0;
  Descriptor pipe_;
  std::string text_;
  int status_ = 0;
  std::optional<Ending> ending_;
};

class Processes {
 public:
  Processes() = default;
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;
  // Kill all ranks before waiting for any. A dying rank needs a core, on which other ranks may be
  // spinning.
  ~Processes() { std::ranges::for_each(processes_, &Process::stop); }

  void start(const Body& body) {
    processes_.emplace_back(static_cast<int>(processes_.size()), body, interrupts_);
  }

  std::vector<std::string> finish() {
    while (std::ranges::any_of(processes_, &Process::running)) {
      listen(/*timeout_ms=*/-1);
      const auto failed = std::ranges::find_if(processes_, &Process::failed);
      if (failed != processes_.end()) throw_cause_of(*failed);
    }
    std::vector<std::string> reports(processes_.size());
    std::ranges::transform(processes_, reports.begin(), &Process::report);
    return reports;
  }

 private:
  /// Returns whether any rank wrote to its pipe or ended before the timeout.
  bool listen(int timeout_ms) {
    std::vector<pollfd> watched;
    watched.reserve(processes_.size() + 1);
    for (const Process& process : processes_) watched.push_back({process.descriptor(), POLLIN, 0});
    watched.push_back({interrupts_.descriptor(), POLLIN, 0});
    const int ready = poll(watched.data(), watched.size(), timeout_ms);
    if (ready < 0 && errno != EINTR) fail("wait for the ranks");
    interrupts_.throw_if_any();
    for (std::size_t rank = 0; rank < processes_.size(); ++rank) {
      if (watched[rank].revents != 0) processes_[rank].listen();
    }
    return ready > 0;
  }

  /// Throws the root cause of a failure. A dying rank loses its memory before its pipe closes, so a
  /// peer's error can arrive first. This waits briefly, and prefers to report a rank that has died.
  [[noreturn]] void throw_cause_of(const Process& failed) {
    constexpr int grace_ms = 50;
    while (!failed.died() && std::ranges::any_of(processes_, &Process::running) &&
           listen(grace_ms)) {
    }
    const auto dead = std::ranges::find_if(processes_, &Process::died);
    (dead != processes_.end() ? *dead : failed).throw_failure();
  }

  Interrupts interrupts_;
  std::deque<Process> processes_;
};

}  // namespace

Interrupted::Interrupted(int its_signal)
    : RunError("{}: all ranks were stopped", its_signal == SIGINT ? "interrupted" : "terminated"),
      signal(its_signal) {}

std::vector<std::string> run_processes(int ranks, const Body& body) {
  Processes processes;
  for (int rank = 0; rank < ranks; ++rank) processes.start(body);
  return processes.finish();
}

}  // namespace shmsim::native
