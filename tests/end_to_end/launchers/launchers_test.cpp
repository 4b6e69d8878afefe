// Checks that the real launchers bind ranks as `place` says they will.
//
// The tests use Debian's launchers. SHMSIM_TEST_MPIRUN can name that of another Open MPI, and
// SHMSIM_TEST_MPIEXEC that of another MPICH.
#include "shmsim/tools/place/launchers.hpp"

#include <set>

#include <fmt/ranges.h>

#include "shmsim/base/shell.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/models/machine/placement.hpp"
#include "shmsim/models/machine/rankfile.hpp"
#include "support/program.hpp"

using namespace shmsim;

namespace {

/// Linux numbers the second threads last, so logical and physical numbers differ.
const std::string large_node =
    "pack:2 group:2 [numa] l3:2 l2:4 l1d:1 core:1 pu:2(indexes=2*32:1*2)";

/// `./show` prints a rank and its CPUs.
constexpr std::string_view prelude = R"sh(set -e
allow_mpi
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe # as some sites do
mkdir bin; PATH="$PWD/bin:$PATH:/usr/sbin"
printf '#!/bin/sh\nexec "${SHMSIM_TEST_MPIRUN:-mpirun.openmpi}" "$@"\n' >bin/mpirun
printf '#!/bin/sh\nexec "${SHMSIM_TEST_MPIEXEC:-mpiexec.mpich}" "$@"\n' >bin/mpiexec
cat >show <<'END'
#!/bin/sh
if [ "$AFFINITY_FOLDER" ]; then cpus=$(cat "$AFFINITY_FOLDER/$$")
else cpus=" $(grep Cpus_allowed_list /proc/self/status | cut -f2)"; fi
echo "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}}:$cpus"
END
chmod +x bin/* show
)sh";

/// Commands that make the launchers see the large node's topology instead of this host's.
const std::string on_large_node = fmt::format(
    "mkdir cpus; export HWLOC_SYNTHETIC='{}' HWLOC_THISSYSTEM=1 AFFINITY_FOLDER=\"$PWD/cpus\" "
    "LD_PRELOAD='{}'\n",
    large_node, SHMSIM_AFFINITY_SPY);

test::Ending run(const std::string& commands) {
  return test::shell(std::string(prelude) + commands);
}

std::string output_of_script(const std::string& commands) {
  const test::Ending ending = run(commands);
  INFO(commands << '\n' << ending.err);
  CHECK(ending.status == 0);
  return ending.out;
}

/// The label under which `place` prints the installed launcher's options. Skips the test if that
/// launcher is missing.
std::optional<std::string> label_of(const std::string& launcher) {
  const test::Ending version = run(launcher + " --version");
  if (version.status != 0) {
    test::skip(launcher == "mpirun" ? "Open MPI" : "MPICH");
    return std::nullopt;
  }
  if (launcher == "mpiexec") return "MPICH";
  return version.out.find(") 4.") != std::string::npos ? "Open MPI 4" : "Open MPI 5";
}

std::string line_of(const std::string& advice, const std::string& label) {
  const std::size_t start = advice.find("  " + label + "  ");
  REQUIRE(start != std::string::npos);
  const std::string line = advice.substr(start, advice.find('\n', start) - start);
  return std::string(trim(line.substr(label.size() + 2)));
}

/// What `show` should print, in the order of the ranks.
std::string shown(const Topology& topology, const Bindings& bindings, bool whole_cores) {
  const Bindings cores = core_bindings(topology.threads);
  std::string text;
  for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
    std::set<unsigned> cpus;
    for (const int own : bindings[rank]) {
      const Binding& core = cores[topology.threads[own].location.core];
      for (const int thread : whole_cores ? core : Binding{own}) {
        cpus.insert(topology.threads[thread].os_index);
      }
    }
    text += fmt::format("{}: {}\n", rank, fmt::join(cpus, " "));
  }
  return text;
}

struct Job {
  std::string placement;
  int ranks;
  bool shares_cores;
  std::string rankfile;
};

const std::vector<Job> jobs{
    {"cores:31+0+17", 3, false, "ranks"},
    {"cores:9+20+9", 3, true, "it's my $file, *"},
    {"core", 34, true, "-a:b"},
    {"cores:28-31+2+8-9+5:pe=4+1+3", 3, false, "my-ranks"},
};

}  // namespace

TEST_CASE("mpirun and mpiexec bind ranks on a large node as their printed lines promise") {
  const std::optional<std::string> label = label_of(GENERATE("mpirun", "mpiexec"));
  if (!label) return;
  const Job job = GENERATE(from_range(jobs));
  const Machine machine = load_machine("synthetic:" + large_node);
  const Topology& topology = machine.topology();
  const Bindings bindings = bind_ranks(topology, job.placement, job.ranks);
  CHECK(output_of_script(fmt::format(
            "printf %s {} >./{}\n{}{} ./show | sort -n",
            shell_word(format_rankfile(topology, bindings)), shell_word(job.rankfile),
            on_large_node, line_of(launcher_options(machine, bindings, job.rankfile), *label))) ==
        shown(topology, bindings, *label != "MPICH" && !job.shares_cores));
}

TEST_CASE("pe=N gives ranks the cores that mpirun gives them") {
  const std::optional<std::string> label = label_of("mpirun");
  if (!label) return;
  const std::string policy =
      GENERATE("slot:pe=4", "node:pe=2", "l3cache:pe=2", "numa:pe=3", "socket:PE=5");
  const Topology topology = load_machine("synthetic:" + large_node).topology();
  // Open MPI 5 takes the same cores, but by default numbers the ranks part by part.
  const bool by_part = !policy.starts_with("slot") && !policy.starts_with("node");
  const std::string_view ranking = by_part && *label == "Open MPI 5" ? "--rank-by span" : "";
  CHECK(output_of_script(fmt::format("{}mpirun -n 6 --map-by {} {} ./show | sort -n", on_large_node,
                                     policy, ranking)) ==
        shown(topology, bind_ranks(topology, policy, 6), /*whole_cores=*/true));
}

TEST_CASE(
    "ppr gives ranks the cores that mpirun gives them, and all ranks are the most it starts") {
  const std::optional<std::string> label = label_of("mpirun");
  if (!label) return;
  const std::string policy = GENERATE("ppr:2:numa", "ppr:3:socket", "ppr:2:numa:pe=4",
                                      "ppr:1:l3cache:pe=3", "ppr:3:node:pe=5");
  const Topology topology = load_machine("synthetic:" + large_node).topology();
  const int ranks = ranks_that_fill(topology, policy, 1, max_threads);
  const auto launch = [&](int count) {
    return fmt::format("{}mpirun -n {} --map-by {} --bind-to core ./show", on_large_node, count,
                       policy);
  };
  CHECK(output_of_script(launch(ranks) + " | sort -n") ==
        shown(topology, bind_ranks(topology, policy, ranks), /*whole_cores=*/true));
  CHECK(run(launch(ranks + 1) + " 2>&1 | grep -q 'more processes than the ppr'").status == 0);
}

TEST_CASE("slot, package and ppr on cores bind ranks as mpirun does") {
  const std::optional<std::string> label = label_of("mpirun");
  if (!label) return;
  const Topology topology = load_machine("synthetic:" + large_node).topology();
  const auto check = [&](std::string_view policy, std::string_view options, bool whole_cores) {
    CHECK(output_of_script(
              fmt::format("{}mpirun -n 4 --map-by {} ./show | sort -n", on_large_node, options)) ==
          shown(topology, bind_ranks(topology, policy, 4), whole_cores));
  };
  // Open MPI 4 knows a package only as a socket.
  const bool is_4 = *label == "Open MPI 4";
  check("slot", "slot --bind-to core", true);
  check("package", is_4 ? "socket --bind-to core" : "package --rank-by span --bind-to core", true);
  check("ppr:2:package", is_4 ? "ppr:2:socket --bind-to core" : "ppr:2:package --bind-to core",
        true);
  check("ppr:2:core", "ppr:2:core --use-hwthread-cpus --bind-to hwthread", false);
}

TEST_CASE("under taskset, the printed lines bind a rank to the one CPU that place could use") {
  const std::optional<std::string> label = label_of(GENERATE("mpirun", "mpiexec"));
  if (!label) return;
  const Topology host = load_machine("host").topology();
  if (host.threads.size() < 2) return test::skip("two cores");
  const unsigned cpu = host.threads.back().os_index;
  CHECK(output_of_script(fmt::format(
            R"sh(taskset -c {0} "$shmsim" place --op barrier --ranks 1 -o ranks >advice
taskset -c {0} "$shmsim" simulate --op barrier --ranks 1 --placement file:ranks >&2
line="$(sed -n 's/^  {1}  *//p' advice) ./show"
sh -c "$line"; taskset -c {0} sh -c "$line")sh",
            cpu, *label)) == fmt::format("0: {0}\n0: {0}\n", cpu));
}

TEST_CASE("Slurm binds ranks as its printed line promises, at a prompt and in a batch script") {
  if (run("command -v slurmctld && command -v slurmd && command -v salloc").status != 0) {
    return test::skip("Slurm");
  }
  // Slurm's daemons call setgroups, which a user namespace forbids.
  const std::string isolated = "unshare --net --uts --pid --fork --kill-child --mount-proc";
  if (run(isolated + " true").status != 0) return test::skip("root's right to make namespaces");

  const Machine machine = load_machine("synthetic:" + large_node);
  std::string script;
  std::string expected;
  for (const Job& job : jobs) {
    const Bindings bindings = bind_ranks(machine.topology(), job.placement, job.ranks);
    const std::string line = line_of(launcher_options(machine, bindings, ""), "Slurm");
    const std::string cpus = shown(machine.topology(), bindings, /*whole_cores=*/false);
    script += line + " ./show | sort -n\n";
    expected += cpus;
    if (&job != &jobs.back()) continue;
    const std::size_t options = line.find(' ');
    const std::size_t step = line.find("srun");
    script += fmt::format("sbatch --quiet --wait -o log {} --wrap '{} ./show'; sort -n log\n",
                          line.substr(options, step - options), line.substr(step));
    expected += cpus;
  }
  CHECK(output_of_script(fmt::format(
            "{}{}timeout -s KILL 100 {} sh '{}/tests/end_to_end/launchers/with_slurm.sh' jobs",
            test::here_document("jobs", script), on_large_node, isolated, SHMSIM_SOURCE_DIR)) ==
        expected);
}
