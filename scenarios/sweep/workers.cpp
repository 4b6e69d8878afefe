#include "shmsim/scenarios/sweep/workers.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <new>
#include <tuple>
#include <vector>

#include <poll.h>
#include <sys/wait.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/base/process.hpp"
#include "shmsim/native/cpus.hpp"

namespace shmsim {
namespace {

using nlohmann::json;
using Work = std::function<json(std::size_t)>;

/// Returns an object with either the task's `value` or its `failure`.
json attempt(const Work& work, std::size_t task) {
  try {
    return {{"value", work(task)}};
  } catch (const std::bad_alloc&) {
    return {{"failure", "out of memory"}};
  } catch (const std::exception& error) {
    return {{"failure", error.what()}};
  }
}

/// The worker's main loop. Its replies are in CBOR, a binary form of JSON that keeps numbers exact.
int serve(const Descriptor& socket, const Work& work) {
  for (std::size_t task = 0; receive_all(socket.number(), &task);) {
    const std::vector<std::uint8_t> reply = json::to_cbor(attempt(work, task));
    const std::size_t bytes = reply.size();
    if (!send_all(socket.number(), &bytes) || !send_all(socket.number(), reply.data(), bytes))
      break;
  }
  return 0;
}

/// The parent's handle on one process, which works on one task at a time.
class Worker {
 public:
  explicit Worker(const Work& work) {
    Descriptor far_end;
    std::tie(socket_, far_end) = socket_pair("connect to a worker process; try fewer --jobs");
    process_ =
        ChildProcess("a worker process; try fewer --jobs", [&] { return serve(far_end, work); });
  }

  bool alive() const { return static_cast<bool>(process_); }
  std::size_t task() const { return task_; }
  pollfd readable() const { return {socket_.number(), POLLIN, 0}; }

  /// A failure to send is ignored: if the process has died, `finish` reports it.
  void start(std::size_t task) {
    task_ = task;
    send_all(socket_.number(), &task_);
  }

  TaskResult<json> finish() {
    if (std::size_t bytes = 0; receive_all(socket_.number(), &bytes)) {
      if (std::vector<std::uint8_t> cbor(bytes);
          receive_all(socket_.number(), cbor.data(), bytes)) {
        json reply = json::from_cbor(cbor);
        TaskResult<json> result{.failure = reply.value("failure", "")};
        if (reply.contains("value")) result.value.emplace(std::move(reply["value"]));
        return result;
      }
    }
    const int status = process_.wait();
    return {.failure = WIFSIGNALED(status)
                           ? fmt::format("its process died: {}", strsignal(WTERMSIG(status)))
                           : fmt::format("its process exited with status {}", WEXITSTATUS(status))};
  }

 private:
  Descriptor socket_;
  ChildProcess process_;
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

void run_json_tasks(std::span<const std::size_t> tasks, int workers, const Work& work,
                    const std::function<void(std::size_t, TaskResult<json>)>& done) {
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
