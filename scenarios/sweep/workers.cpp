#include "shmsim/scenarios/sweep/workers.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <new>
#include <tuple>
#include <vector>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/native/cpus.hpp"

namespace shmsim {
namespace {

using Work = std::function<std::string(std::size_t)>;

struct ReplyHeader {
  std::size_t succeeded;
  std::size_t bytes;
};

Reply attempt(const Work& work, std::size_t task) {
  try {
    return {true, work(task)};
  } catch (const std::bad_alloc&) {
    return {false, "out of memory"};
  } catch (const std::exception& error) {
    return {false, error.what()};
  }
}

/// The worker's main loop. It must never unwind into the parent's frames, which the fork copied.
[[noreturn]] void serve(const Descriptor& socket, const Work& work, pid_t parent) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::size_t task = 0;
  while (getppid() == parent && receive_all(socket.number(), &task)) {
    const Reply reply = attempt(work, task);
    const ReplyHeader header{reply.succeeded ? 1U : 0U, reply.text.size()};
    const bool sent = send_all(socket.number(), &header) &&
                      send_all(socket.number(), reply.text.data(), header.bytes);
    if (!sent) break;
  }
  _exit(0);
}

/// The parent's handle on one process, which works on one task at a time.
class Worker {
 public:
  explicit Worker(const Work& work) {
    Descriptor far_end;
    std::tie(socket_, far_end) = socket_pair("connect to a worker process; try fewer --jobs");
    const pid_t parent = getpid();
    process_ = fork();
    if (process_ < 0) fail("start a worker process; try fewer --jobs");
    if (process_ == 0) serve(far_end, work, parent);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (!alive()) return;
    kill(process_, SIGKILL);
    reap(process_);
  }

  bool alive() const { return process_ > 0; }
  std::size_t task() const { return task_; }
  pollfd readable() const { return {socket_.number(), POLLIN, 0}; }

  /// A failure to send is ignored: if the process has died, `finish` reports it.
  void start(std::size_t task) {
    task_ = task;
    send_all(socket_.number(), &task_);
  }

  Reply finish() {
    if (ReplyHeader header{}; receive_all(socket_.number(), &header)) {
      Reply reply{header.succeeded != 0, std::string(header.bytes, '\0')};
      if (receive_all(socket_.number(), reply.text.data(), header.bytes)) return reply;
    }
    const int status = reap(std::exchange(process_, -1));
    return {false, WIFSIGNALED(status)
                       ? fmt::format("its process died: {}", strsignal(WTERMSIG(status)))
                       : fmt::format("its process exited with status {}", WEXITSTATUS(status))};
  }

 private:
  Descriptor socket_;
  pid_t process_ = -1;
  std::size_t task_ = 0;
};

using Workers = std::vector<std::unique_ptr<Worker>>;

/// Waits for a worker that has replied or died, and takes it out of `busy`.
std::unique_ptr<Worker> take_ready(Workers& busy) {
  std::vector<pollfd> sockets(busy.size());
  std::ranges::transform(busy, sockets.begin(), &Worker::readable);
  while (poll(sockets.data(), sockets.size(), -1) < 0) {
    if (errno != EINTR) fail("wait for the worker processes");
  }
  const auto ready = std::ranges::find_if(sockets, &pollfd::revents) - sockets.begin();
  std::unique_ptr<Worker> worker = std::move(busy[ready]);
  busy.erase(busy.begin() + ready);
  return worker;
}

}  // namespace

void run_in_workers(std::span<const std::size_t> tasks, int workers, const Work& work,
                    const std::function<void(std::size_t, Reply)>& done) {
  if (workers == 0) workers = static_cast<int>(native::Cpus::of_host().threads().size());
  Workers busy;
  while (!tasks.empty() || !busy.empty()) {
    std::unique_ptr<Worker> worker;
    if (tasks.empty() || std::ssize(busy) == workers) {
      worker = take_ready(busy);
      done(worker->task(), worker->finish());
    }
    if (tasks.empty()) continue;
    if (!worker || !worker->alive()) worker = std::make_unique<Worker>(work);
    worker->start(tasks.front());
    tasks = tasks.subspan(1);
    busy.push_back(std::move(worker));
  }
}

}  // namespace shmsim
