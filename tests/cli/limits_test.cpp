// Gives input past each limit of docs/usage.md. Memory is capped, so the program must refuse the
// input before it allocates much.
#include "support/program.hpp"

using namespace shmsim::test;
using Catch::Contains;

namespace {

/// The sanitizers cannot start under a memory limit.
bool runs_capped() {
  static const bool runs = shell("ulimit -v 400000; \"$shmsim\" --version").status == 0;
  return runs;
}

void check_refusal(const std::string& preparation, const std::string& arguments,
                   const std::string& message) {
  const Ending ending = shell(fmt::format("{}\n{}\n\"$shmsim\" {}", preparation,
                                          runs_capped() ? "ulimit -v 400000" : "", arguments));
  CAPTURE(arguments);
  CHECK(ending.status == 2);
  CHECK(ending.out.empty());
  CHECK_THAT(ending.err, Contains(message));
}

}  // namespace

TEST_CASE("a file past its limit is refused before it is read") {
  const auto [file, limit, arguments] = GENERATE(table<std::string, int, std::string>({
      {"f.toml", 1, "simulate f.toml"},
      {"f.toml", 1, "simulate --network f.toml"},
      {"f.toml", 4, "simulate --library f.toml"},
      {"f.toml", 16, "simulate --machine f.toml"},
      {"f.xml", 16, "simulate --machine f.xml"},
      {"f", 16, "simulate --machine xeon-6126 --placement file:f"},
      {"f.cpp", 16, "simulate --plugin f.cpp"},
      {"f", 32, "place --matrix f"},
      {"f.xml", 64, "simulate --network f.xml"},
      {"f", 128, "validate --against f"},
  }));
  check_refusal(
      fmt::format("truncate -s {} {}", limit * shmsim::mib + 1, file),
      arguments + (arguments.find("--machine") == std::string::npos ? " --machine xeon-6126" : ""),
      fmt::format("larger than the limit of {}MiB", limit));
}

TEST_CASE("work past a limit is refused before it begins") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"--ranks 131073", "from 1 to 131072"},
      {"--nodes 16385", "from 1 to 16384"},
      {"--nodes 16384 --ppn 24", "more than the 131072"},
      {"--nodes 256 --ranks 4097 --op alltoall", "4096"},
      {"--nodes 16384 --ranks 2..131072 --bytes 8", "over 20000000 ranks in all"},
      {"--bytes 1025M", "1025M is not from 0 to 1G"},
      {"--iterations 100000001", "from 1 to 100000000"},
      {"--iterations 1..125001 --bytes 8,16", "250002 cases, past the limit of 250000"},
      {"--ranks 24 --set slots=64K --set slot_bytes=1M", "the limit is 512"},
      {"--ranks 24 --op alltoall --bytes 1G --verify", "MiB of real payload"},
      {"--jobs 1025", "from 1 to 1024"},
  }));
  check_refusal("", "simulate --machine xeon-6126 " + arguments, message);
}

TEST_CASE("a key that is too deep for the stack is refused") {
  check_refusal("{ yes a. | head -200000 | tr -d '\\n'; echo 'a = 1'; } >f.toml", "simulate f.toml",
                "f.toml:1: the line has over 4096 dots");
}

TEST_CASE("real payload must fit under the limit of a process's memory") {
  if (!runs_capped()) return skip("a build with no sanitizers");
  const std::string command = GENERATE("run", "simulate --machine xeon-6126 --verify");
  check_refusal("", command + " --op pingpong --bytes 256M", "`ulimit -v` leaves a process");
}

TEST_CASE("a file of nothing but empty lines takes no memory for each") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"validate --against f", "is not CSV"},
      {"place --matrix f", "has no matrix"},
      {"simulate --machine xeon-6126 --placement file:f", "has no line for rank 0"},
  }));
  check_refusal(R"(head -c 12M /dev/zero | tr '\0' '\n' >f)", arguments, message);
}

TEST_CASE("timing-only payload takes no address space for each rank") {
  if (!runs_capped()) return skip("a build with no sanitizers");
  const Ending ending = shell(
      "ulimit -v 400000; \"$shmsim\" simulate --machine epyc-7h12 --library openmpi-4.1 --op bcast "
      "--algorithm basic_linear --ranks 32 --bytes 16M --iterations 1");
  CAPTURE(ending.err);
  CHECK(ending.status == 0);
}
