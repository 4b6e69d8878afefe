#include "shmsim/scenarios/sweep/workers.hpp"

#include <csignal>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

#include "support/catch.hpp"

using namespace shmsim;

namespace {

const std::vector<std::size_t> six_tasks{5, 4, 3, 2, 1, 0};

std::map<std::size_t, TaskResult<std::string>> replies_of(
    int workers, const std::function<std::string(std::size_t)>& work) {
  std::map<std::size_t, TaskResult<std::string>> replies;
  run_in_workers(six_tasks, workers, work,
                 [&](std::size_t task, const TaskResult<std::string>& reply) {
                   REQUIRE(replies.emplace(task, reply).second);
                 });
  REQUIRE(replies.size() == six_tasks.size());
  return replies;
}

}  // namespace

TEST_CASE("each task gets its own reply, however long") {
  const auto work = [](std::size_t task) { return std::string(task * 200'000, 'x'); };
  for (const auto& [task, reply] : replies_of(GENERATE(1, 2, 50), work)) {
    CHECK(reply.value.value().size() == task * 200'000);
  }
}

TEST_CASE("numbers come back exactly, in the order of the tasks") {
  const std::vector<double> numbers{0.1, 1e-300, std::numeric_limits<double>::infinity()};
  const auto results =
      map_in_workers(numbers.size(), 2, [&](std::size_t task) { return numbers[task]; });
  for (std::size_t task = 0; task < numbers.size(); ++task)
    CHECK(results[task].value == numbers[task]);
}

TEST_CASE("there are as many workers as were asked for, and none is left afterwards") {
  std::set<std::string> processes;
  for (const auto& [task, reply] : replies_of(3, [](auto) { return std::to_string(getpid()); })) {
    processes.insert(reply.value.value());
  }
  CHECK(processes.size() == 3);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE("a task that throws, crashes or exits does not lose the others") {
  auto replies = replies_of(GENERATE(1, 2), [](std::size_t task) -> std::string {
    if (task == 4) throw std::runtime_error("no luck");
    if (task == 3) raise(SIGKILL);
    if (task == 2) _exit(7);
    return "fine";
  });
  CHECK(replies[4].failure == "no luck");
  CHECK(replies[3].failure == "its process died: Killed");
  CHECK(replies[2].failure == "its process exited with status 7");
  for (const auto& [task, reply] : replies)
    CHECK(reply.value.has_value() == (task < 2 || task == 5));
}
