#include "shmsim/native/launcher.hpp"

#include <csignal>
#include <thread>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/native/stable_launch.hpp"
#include "shmsim/native/system.hpp"
#include "support/catch.hpp"
#include "support/child.hpp"
#include "support/seccomp.hpp"
#include "support/skip.hpp"

namespace shmsim::native {
namespace {

using Catch::Contains;
using test::complaint_of;
using test::expect;
using test::in_child;

/// Runs `fault` on rank 2 of 4, while the others wait for it for ever.
template <class Fault>
void launch_with(Fault fault) {
  launch(round_robin_affinities(4), [&](Transport& transport) {
    const Bytes shared = transport.allocate_shared(Group::whole_job(4), mib, Home::with(0), "test");
    if (transport.rank() == 2) fault();
    transport.wait_while(word_at(shared.data()), 0);
    return std::string();
  });
}

/// Shared memory has no name, so the kernel frees it with the last process.
class EndsPromptlyAndCleanly {
 public:
  void check_ending() const {
    CHECK(std::chrono::steady_clock::now() - start_ < std::chrono::seconds(2));
    const bool no_child_is_left = waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD;
    CHECK(no_child_is_left);
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

TEST_CASE("reports of any length come back in rank order") {
  const LaunchResult result = launch(round_robin_affinities(3), [](Transport& transport) {
    return std::string(transport.rank() * mib, static_cast<char>('a' + transport.rank()));
  });
  const bool whole = result.reports ==
                     std::vector{std::string(), std::string(mib, 'b'), std::string(2 * mib, 'c')};
  CHECK(whole);
}

TEST_CASE_METHOD(EndsPromptlyAndCleanly, "a rank that throws ends the job") {
  SECTION("a failure of the run names the rank") {
    CHECK(complaint_of([] { launch_with([] { throw std::logic_error("no luck"); }); }) ==
          "rank 2: no luck");
  }
  SECTION("bad input stays bad input") {
    CHECK_THROWS_MATCHES(launch_with([] { throw InputError("--ranks: too odd"); }), InputError,
                         Catch::Message("--ranks: too odd"));
  }
  check_ending();
}

TEST_CASE_METHOD(EndsPromptlyAndCleanly, "a rank that dies ends the job") {
  SECTION("by a signal") {
    CHECK_THROWS_WITH(launch_with([] { raise(SIGKILL); }), "rank 2 died of signal 9 (Killed)");
  }
  SECTION("by exiting, even with success") {
    CHECK_THROWS_WITH(launch_with([] { _exit(0); }), "rank 2 exited early, with status 0");
  }
  check_ending();
}

TEST_CASE_METHOD(EndsPromptlyAndCleanly, "a deadlock ends the job") {
  const int ranks = GENERATE(2, 5);
  const auto wait_for_nobody = [](Transport& transport) {
    const Word never{};
    if (transport.rank() != 1) transport.wait_while(&never, 0);
    return "";
  };
  CHECK_THROWS_WITH(launch(round_robin_affinities(ranks), wait_for_nobody),
                    Catch::Contains("deadlock"));
}

TEST_CASE(
    "a long wait for a rank that is still at work is no deadlock, but marks the host as busy") {
  const std::vector<Affinity> affinities = round_robin_affinities(2);
  const LaunchResult result = launch(affinities, [](Transport& transport) {
    const Bytes flag =
        transport.allocate_shared(Group::whole_job(2), page_bytes, Home::with(0), "flag");
    if (transport.rank() == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1200));
      Transport::store(word_at(flag.data()), 1, release);
    }
    return std::to_string(transport.wait_while(word_at(flag.data()), 0));
  });
  CHECK(result.reports == std::vector<std::string>{"1", "1"});
  CHECK(result.host_was_busy == (!is_oversubscribed(affinities) && result.pin_failure.empty()));
}

TEST_CASE_METHOD(EndsPromptlyAndCleanly, "Ctrl-C ends the job") {
  const std::string message = in_child([]() -> std::string {
    // As a shell does, give the command a process group, which a terminal signals as a whole.
    expect(setpgid(0, 0) == 0);
    std::signal(SIGINT, SIG_DFL);
    try {
      launch_with([group = getpid()] { killpg(group, SIGINT); });
    } catch (const Interrupted& interrupted) {
      return interrupted.what();
    }
    return "not interrupted";
  });
  CHECK(message == "interrupted: all ranks were stopped");
  check_ending();
}

TEST_CASE_METHOD(EndsPromptlyAndCleanly, "ranks do not outlive a killed launcher") {
  const Descriptor errors(memfd_create("errors", 0));
  const auto doomed_launcher = [&] {
    dup2(errors.number(), STDERR_FILENO);
    launch_with([launcher = getpid()] { kill(launcher, SIGKILL); });
    return std::string();
  };
  CHECK_THROWS_WITH(in_child(doomed_launcher), Contains("signal 9"));
  check_ending();
  std::array<char, 100> message{};
  CHECK(pread(errors.number(), message.data(), message.size() - 1, 0) > 0);
  CHECK_THAT(message.data(), Contains("the launcher was killed"));
}

TEST_CASE("a failed pin shows, and the job still runs") {
  std::vector<Affinity> affinities = round_robin_affinities(2);
  affinities[1].os_index = 100'000;
  const LaunchResult result = launch(affinities, [](Transport&) { return "done"; });
  CHECK_THAT(result.pin_failure, Contains("rank 1 could not be pinned to CPU 100000"));
  CHECK(result.reports[1] == "done");
}

TEST_CASE("two ranks on one thread are oversubscribed") {
  const Affinity affinity = round_robin_affinities(1).front();
  const auto idle = [](Transport&) { return ""; };
  CHECK_FALSE(launch(std::array{affinity}, idle).oversubscribed);
  CHECK(launch(std::array{affinity, affinity}, idle).oversubscribed);
}

TEST_CASE("if either direction of CMA is denied, all ranks know, and the reason is kept") {
  const unsigned denied = GENERATE(SYS_process_vm_readv, SYS_process_vm_writev);
  const std::string refusal = in_child([&] {
    test::deny_system_call(denied);
    const auto body = [](Transport& transport) {
      expect(!transport.has_cma());
      return "";
    };
    return launch(round_robin_affinities(3), body).cma_refusal;
  });
  CHECK_THAT(refusal,
             Contains("Operation not permitted") && (Contains("seccomp") || Contains("Yama")));
}

TEST_CASE("CMA is refused if a rank's process id names another process") {
  // The second rank has this process's id, as in another PID namespace, but a token of its own.
  const auto allgather = [](ConstBytes own, Bytes all) {
    std::ranges::copy(own, std::ranges::copy(own, all.begin()).out);
    if (own.size() > sizeof(int)) all.back() ^= std::byte{1};
  };
  const auto alone = [](ConstBytes own, Bytes all) { std::ranges::copy(own, all.begin()); };
  if (const int refusal = Cma({.allgather = alone}).refusal(); refusal != 0) {
    return test::skip("CMA, which is refused: " + explain_cma_refusal(refusal));
  }
  CHECK(Cma({.size = 2, .allgather = allgather}).refusal() == ESRCH);
}

TEST_CASE("a rank tries CMA only on its successor") {
  // Of three ranks in this process, the last has a wrong token.
  const auto allgather = [](ConstBytes own, Bytes all) {
    for (auto next = all.begin(); next != all.end();) next = std::ranges::copy(own, next).out;
    if (all.size() > own.size() && own.size() > sizeof(int)) all.back() ^= std::byte{1};
  };
  if (const int refusal = Cma({.allgather = allgather}).refusal(); refusal != 0) {
    return test::skip("CMA, which is refused: " + explain_cma_refusal(refusal));
  }
  CHECK(Cma({.rank = 0, .size = 3, .allgather = allgather}).refusal() == 0);
  CHECK(Cma({.rank = 1, .size = 3, .allgather = allgather}).refusal() == ESRCH);
}

// A kernel without Yama ignores the request, so a filter looks at it instead.
TEST_CASE("ranks admit their launcher's descendants, and no other process") {
  const auto launch_if_admitting = [](pid_t (*admitted)()) {
    return in_child([&] {
      test::restrict_ptracer(admitted());
      const rlimit no_core_dump{};
      setrlimit(RLIMIT_CORE, &no_core_dump);
      return launch(round_robin_affinities(2), [](Transport&) { return "done"; }).reports.front();
    });
  };
  CHECK(launch_if_admitting(getpid) == "done");
  CHECK_THROWS_WITH(launch_if_admitting(getppid), Contains("Bad system call"));
}

TEST_CASE(
    "a job that repeats until it is stable returns every rank's report, however often it had to "
    "start") {
  const std::vector<Affinity> affinities = round_robin_affinities(GENERATE(1, 2, 5));
  const LaunchResult result = launch_until_stable(
      affinities, [](Transport& transport) { return std::to_string(transport.rank()); });
  REQUIRE(result.reports.size() == affinities.size());
  for (std::size_t rank = 0; rank < affinities.size(); ++rank) {
    CHECK(result.reports[rank] == std::to_string(rank));
  }
}

}  // namespace
}  // namespace shmsim::native
