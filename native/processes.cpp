#include "shmsim/native/processes.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <tuple>

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"
#include "shmsim/base/process.hpp"

namespace shmsim::native {
namespace {

using RankBody = std::function<std::string(int)>;

/// The last byte that a rank writes to its pipe. It says what kind of text precedes it.
enum class Ending : char { report = 'r', input_error = 'i', run_error = 'e' };

/// While an instance exists, SIGINT and SIGTERM arrive through a descriptor, unless they are
/// ignored.
class Interrupts {
 public:
  Interrupts() : arrivals_(signalfd(-1, &blocked_.set(), SFD_CLOEXEC | SFD_NONBLOCK)) {
    if (!arrivals_) fail("watch for signals");
  }

  void unblock() const { blocked_.unblock(); }
  int descriptor() const { return arrivals_.number(); }

  void throw_if_any() const {
    signalfd_siginfo arrival{};
    if (read(descriptor(), &arrival, sizeof arrival) <= 0) return;
    throw Interrupted(static_cast<int>(arrival.ssi_signo));
  }

 private:
  static std::vector<int> unless_ignored(std::vector<int> signals) {
    std::erase_if(signals, [](int signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      return action.sa_handler == SIG_IGN;
    });
    return signals;
  }

  BlockedSignals blocked_{unless_ignored({SIGINT, SIGTERM})};
  Descriptor arrivals_;
};

void end_as_orphan(int /*signal*/) {
  write_all(STDERR_FILENO, "shmsim: the launcher was killed, so its ranks stop\n");
  _exit(1);
}

std::string run_to_report(int rank, const RankBody& body) noexcept {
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
  Process(int rank, const RankBody& body, const Interrupts& interrupts) : rank_(rank) {
    Descriptor write_end;
    std::tie(pipe_, write_end) = make_pipe(fmt::format("make a pipe for rank {}", rank));
    child_ = ChildProcess(fmt::format("rank {}", rank), [&] {
      // A terminal sends Ctrl-C to every rank too, but only the launcher should act on it.
      std::signal(SIGINT, SIG_IGN);
      std::signal(SIGTERM, SIG_DFL);
      interrupts.unblock();
      if (rank == 0) {
        std::signal(SIGUSR1, end_as_orphan);
        set_parent_death_signal(SIGUSR1);
      }
      write_all(write_end.number(), run_to_report(rank, body));
      return 0;
    });
  }

  bool running() const { return static_cast<bool>(pipe_); }
  int descriptor() const { return pipe_.number(); }

  void stop() const { child_.send(SIGKILL); }

  /// Reads what the pipe holds, or reaps the process if it has ended.
  void listen() {
    if (!read_some(descriptor(), text_)) reap();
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
  void reap() {
    status_ = child_.wait();
    pipe_ = Descriptor();
    if (status_ != 0 || text_.empty()) return;
    ending_ = static_cast<Ending>(text_.back());
    text_.pop_back();
  }

  int rank_;
  Descriptor pipe_;
  ChildProcess child_;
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

  void start(const RankBody& body) {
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
  std::vector<Process> processes_;
};

}  // namespace

Interrupted::Interrupted(int its_signal)
    : RunError("{}: all ranks were stopped", its_signal == SIGINT ? "interrupted" : "terminated"),
      signal(its_signal) {}

std::vector<std::string> run_processes(int ranks, const RankBody& body) {
  Processes processes;
  for (int rank = 0; rank < ranks; ++rank) processes.start(body);
  return processes.finish();
}

}  // namespace shmsim::native
