#include "shmsim/tools/mpi/driver.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <numeric>

#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/base/process.hpp"
#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"
#include "shmsim/native/core_latency.hpp"
#include "shmsim/native/stable_launch.hpp"

namespace shmsim {
namespace {

const std::initializer_list<std::pair<std::string_view, std::string_view>> driver_source{
// NOLINT(*-c-arrays)
#include "mpi_driver.inc"
};

constexpr std::string_view mark = "@shmsim ";
/// More would make the progress bar and the journal lag.
constexpr std::size_t most_cases_in_launch = 64;
/// MPICH's launcher crashes on more than 1,000 arguments.
constexpr std::size_t most_arguments = 900;
constexpr int attempts_for_case = 3;
constexpr std::size_t most_foreign_lines = 40;

std::string launcher_beside(const MpiWrapper& wrapper) {
  const std::optional<std::filesystem::path> found = wrapper.launcher();
  if (!found) {
    throw InputError(
        "there is no mpiexec or mpirun beside {}; name a launcher, as in --launcher srun",
        wrapper.path().string());
  }
  std::string command = shell_word(found->string());
  if (wrapper.abi() != Mpi::openmpi) return command;
  // shmsim has counted the cores itself, and its driver does no harm as root in a container.
  return command + (geteuid() == 0 ? " --oversubscribe --allow-run-as-root" : " --oversubscribe");
}

/// The output goes to a file, since a daemon of the launcher's could keep a pipe open.
DriverOutput run_captured(const std::string& command) {
  const Descriptor file(memfd_create("shmsim-mpi-job", MFD_CLOEXEC));
  if (!file) fail("start an MPI job");
  const int status = start_program({"/bin/sh", "-c", command + " </dev/null"},
                                   {{file.number(), STDOUT_FILENO}, {file.number(), STDERR_FILENO}})
                         .wait();
  DriverOutput output{.ending = ending_of(status)};
  lseek(file.number(), 0, SEEK_SET);
  while (read_some(file.number(), output.text)) {
  }
  return output;
}

std::vector<double> numbers_in(std::string_view line) {
  std::vector<double> numbers;
  for (const std::string_view word : words_of(line)) numbers.push_back(parse_number(word));
  return numbers;
}

void check_start(const DriverOutput& output, const std::string& launcher, std::size_t ranks) {
  const std::vector<std::string> sizes = output.lines("ranks");
  if (sizes.empty()) {
    throw RunError("`{} -n {}` {} before the job began. It said:\n{}", launcher, ranks,
                   output.ending, output.foreign_text());
  }
  const std::vector<double> counts = numbers_in(sizes.front());
  if (counts.front() != static_cast<double>(ranks)) {
    throw RunError(
        "`{} -n {}` gave MPI_COMM_WORLD a size of {}; is it another library's launcher? "
        "--launcher names the right one",
        launcher, ranks, counts.front());
  }
  utsname own{};
  uname(&own);
  const std::string host = output.lines("host").at(0);
  if (counts.back() == counts.front() && host == own.nodename) return;
  throw RunError(
      "`{}` did not start all ranks on this host, {}. Run shmsim on the node to be "
      "measured, in an allocation of that node alone",
      launcher, own.nodename);
}

std::string pin_failure_in(const DriverOutput& output, const DriverJob& job) {
  for (const std::string& line : output.lines("pin_error")) {
    const std::vector<double> errors = numbers_in(line);
    for (std::size_t rank = 0; rank < errors.size(); ++rank) {
      if (errors[rank] == 0) continue;
      return fmt::format("the launcher keeps rank {} from CPU {}: {}", rank,
                         job.ranks[rank].os_index, std::strerror(static_cast<int>(errors[rank])));
    }
  }
  return {};
}

/// The options with which the driver waits for the cores to be as far apart as usual.
std::string latency_bounds(const DriverJob& job) {
  if (job.ranks.size() < 2 || native::is_oversubscribed(job.ranks)) return {};
  const double usual_ns = native::usual_core_latency_ns(job.ranks);
  constexpr double factor = native::CoreLatency::factor_of_a_move;
  return fmt::format("least_latency_ns={:.0f} most_latency_ns={:.0f} ",
                     std::ceil(usual_ns / factor), std::floor(usual_ns * factor));
}

/// One for each case that the job finished.
std::vector<DriverTiming> timings_in(const DriverOutput& output, const DriverJob& job) {
  const std::vector<std::string> times = output.lines("call_us");
  const std::vector<std::string> calls = output.lines("calls");
  const std::vector<std::string> latencies = output.lines("latency");
  const std::vector<std::string> shares = output.lines("cpu_share");
  const std::vector<std::string> computations = output.lines("compute_us");
  const std::vector<std::string> pure_times = output.lines("pure_us");
  std::vector<DriverTiming> timings(times.size(),
                                    {.oversubscribed = native::is_oversubscribed(job.ranks),
                                     .pin_failure = pin_failure_in(output, job)});
  const auto is_unusual = [&](double ns) {
    return !native::CoreLatency::is_alike(ns, native::usual_core_latency_ns(job.ranks));
  };
  for (std::size_t index = 0; index < timings.size(); ++index) {
    DriverTiming& timing = timings[index];
    timing.calls = static_cast<int>(parse_number(calls.at(index)));
    timing.call_us = numbers_in(times[index]);
    timing.compute_us = numbers_in(computations.at(index));
    timing.pure_us = numbers_in(pure_times.at(index));
    if (timing.oversubscribed || job.ranks.size() < 2) continue;
    timing.host_was_busy = std::ranges::min(numbers_in(shares.at(index))) < native::least_cpu_share;
    timing.cores_moved = std::ranges::any_of(numbers_in(latencies.at(index)), is_unusual);
  }
  return timings;
}

}  // namespace

std::vector<std::string> DriverOutput::lines(std::string_view keyword) const {
  const std::string start = fmt::format("{}{} ", mark, keyword);
  std::vector<std::string> found;
  // A launcher may put a label before a line. A crash may cut the last line short.
  for (const std::string_view line :
       split(std::string_view(text).substr(0, text.rfind('\n')), '\n')) {
    const std::size_t at = line.find(start);
    if (at != std::string_view::npos) found.emplace_back(line.substr(at + start.size()));
  }
  return found;
}

std::string DriverOutput::foreign_text() const {
  std::vector<std::string_view> foreign = split(text, '\n');
  std::erase_if(foreign, [](std::string_view line) {
    return line.empty() || line.find(mark) != std::string_view::npos;
  });
  if (foreign.size() > most_foreign_lines) {
    foreign.erase(foreign.begin() + most_foreign_lines / 2, foreign.end() - most_foreign_lines / 2);
    foreign[most_foreign_lines / 2] = "...";
  }
  return foreign.empty() ? "  (nothing)" : fmt::format("  {}", fmt::join(foreign, "\n  "));
}

Driver::Driver(const MpiWrapper& wrapper, const std::string& launcher)
    : launcher_(trim(launcher).empty() ? launcher_beside(wrapper) : launcher) {
  program_ = shell_word(wrapper.program(driver_source.begin()->second).string());
}

DriverOutput Driver::launch(const DriverJob& job, const std::string& arguments) const {
  std::vector<unsigned> cpus(job.ranks.size());
  std::ranges::transform(job.ranks, cpus.begin(), &native::Affinity::os_index);
  // With `exec`, the launcher itself gets SIGTERM if shmsim dies, and then ends its ranks.
  DriverOutput output = run_captured(
      fmt::format("{} exec env {} -n {} {} cpus={} oversubscribed={:d} {}", job.environment,
                  launcher_, cpus.size(), program_, fmt::join(cpus, ","),
                  native::is_oversubscribed(job.ranks), arguments));
  check_start(output, launcher_, cpus.size());
  return output;
}

void Driver::time(const DriverJob& job, std::span<const std::string> cases,
                  const OnTiming& on_timing) const {
  std::deque<std::size_t> waiting(cases.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::vector<int> attempts(cases.size());
  while (!waiting.empty()) {
    std::size_t launched = 0;
    std::string arguments = latency_bounds(job);
    while (launched < std::min(waiting.size(), most_cases_in_launch) &&
           words_of(arguments).size() < most_arguments) {
      arguments += cases[waiting[launched++]] + " time ";
    }
    DriverOutput output;
    try {
      output = launch(job, arguments);
    } catch (const RunError& error) {
      for (const std::size_t index : waiting) on_timing(index, {.failure = error.what()});
      return;
    }

    std::vector<DriverTiming> timings = timings_in(output, job);
    if (timings.size() < launched) {
      timings.push_back({.failure = fmt::format("the job {}. It said:\n{}", output.ending,
                                                output.foreign_text())});
    }
    for (DriverTiming& timing : timings) {
      const std::size_t index = waiting.front();
      waiting.pop_front();
      if ((timing.cores_moved || timing.host_was_busy) && ++attempts[index] < attempts_for_case) {
        waiting.push_back(index);
      } else {
        on_timing(index, std::move(timing));
      }
    }
  }
}

}  // namespace shmsim
