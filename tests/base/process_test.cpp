#include "shmsim/base/process.hpp"

#include <csignal>

#include <sys/wait.h>
#include <unistd.h>

#include "shmsim/base/posix.hpp"
#include "shmsim/base/shell.hpp"
#include "support/catch.hpp"

using namespace shmsim;

TEST_CASE("a child exits with the result of its body") {
  const auto how = GENERATE(ChildProcess::Fork::normal, ChildProcess::Fork::hidden);
  ChildProcess child("a child", [] { return 7; }, how);
  const int status = child.wait();
  CHECK(WEXITSTATUS(status) == 7);
  CHECK_FALSE(child);
}

TEST_CASE("a child and its own children end with its handle") {
  auto pipe = make_pipe("make a pipe");
  std::string said;
  {
    const ChildProcess child("a child", [&] {
      const ChildProcess grandchild("a grandchild", [&] {
        write_all(pipe.second.number(), "started");
        return pause();
      });
      return pause();
    });
    pipe.second = Descriptor();
    REQUIRE(read_some(pipe.first.number(), said));
  }
  // The pipe reaches its end only when both processes have closed it.
  CHECK_FALSE(read_some(pipe.first.number(), said));
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
}

TEST_CASE("a program that cannot start is an error, with the reason") {
  CHECK_THROWS_WITH(start_program({"/no/such/program"}),
                    "cannot start /no/such/program: No such file or directory");
}

TEST_CASE("a shell command gives its whole output, or nothing if it fails") {
  CHECK(output_of("head -c 100000 /dev/zero").value().size() == 100'000);
  CHECK_FALSE(output_of("echo partial; exit 3"));
}
