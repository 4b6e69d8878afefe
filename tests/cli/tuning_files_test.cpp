// The real libraries' own files on the command line, and as the baseline of `tune`.
#include <sstream>

#include "support/program.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

const std::string set_rules = " --set OMPI_MCA_coll_tuned_dynamic_rules_filename=";
const std::string set_tree = " --set MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE=";

/// `xeon` runs a command for that machine, with JSON as its output. `exported` turns the variables
/// that `tune` has told the user to export into options.
const std::string file_helpers = R"sh(
xeon() { command=$1; shift; "$shmsim" "$command" --machine xeon-6126 --format json "$@"; }
exported() { sed -n 's/^  export / /p' "$1" | sed 's/ / --set /g'; }
)sh";

/// A column of each JSON table that the commands print.
std::vector<std::vector<nlohmann::json>> columns_from(const std::string& commands,
                                                      const std::string& column) {
  const Ending ending = shell(file_helpers + "set -e\n" + commands);
  INFO(ending.err);
  REQUIRE(ending.status == 0);
  std::vector<std::vector<nlohmann::json>> columns;
  for (std::istringstream out(ending.out); !(out >> std::ws).eof();) {
    nlohmann::json rows;
    out >> rows;
    columns.emplace_back();
    for (const nlohmann::json& row : rows) columns.back().push_back(row.at(column));
  }
  return columns;
}

struct Baseline {
  std::string library;
  std::string option;
  std::string text;
};

/// Each has a slow allreduce for all calls, and an unusual alltoall.
const std::vector<Baseline> baselines{
    {"openmpi-4.1", set_rules, "2\n2 1 1 1 0 4 0 0\n3 1 1 1 0 3 0 0\n"},
    {"openmpi-5.0", set_rules, "rule-file-version-2\n2\n2 1 1 1 0 4 0 0\n3 1 1 1\n0 4 0 0 1\n"},
    {"openmpi-5.0", set_rules, R"({"collectives": {"alltoall": [{"rules": [{"alg": 3}]}],
       "allreduce": [{"comm_rank_distribution": "single-node", "rules": [{"alg": "ring"}]}]}}
)"},
    {"mpich-4-ucx", set_tree, R"({
       "collective=alltoall": {"algorithm=MPIR_Alltoall_intra_brucks": {}},
       "collective=allreduce": {
         "comm_size<8": {"algorithm=MPIR_Allreduce_intra_recursive_doubling": {}},
         "comm_size<9": {"algorithm=MPIR_Allreduce_intra_reduce_scatter_allgather": {}},
         "comm_size=any": {"algorithm=MPIR_Allreduce_intra_recursive_doubling": {}}}}
)"}};

}  // namespace

TEST_CASE("the file that tune writes loads back, and gives the times that tune predicted") {
  const std::string cases = GENERATE("--library openmpi-4.1 --op allreduce --bytes 1K,4K,16K",
                                     "--library openmpi-5.0 --op alltoall --bytes 8,4K,16K",
                                     "--library mpich-4-ucx --op allreduce --bytes 64,16K",
                                     "--library mpich-4 --op alltoall --bytes 8,4K,16K",
                                     "--library mpich-4-ucx --op reduce_scatter --bytes 64,4K,64K");
  CAPTURE(cases);
  const auto times = columns_from(fmt::format(R"sh(
    xeon tune {0} --ranks 8 --effort full --assume no-in-place -o tuned 2>said
    xeon simulate {0} --ranks 8 $(exported said)
    xeon simulate {0} --ranks 8)sh",
                                              cases),
                                  "latency_us");
  CHECK(times.at(1) == times.at(0));
  CHECK(times.at(2) != times.at(0));
}

TEST_CASE("tune starts from the user's file, and keeps its rules for all other calls") {
  const Baseline& baseline = GENERATE(from_range(baselines));
  CAPTURE(baseline.text);
  const auto times = columns_from(
      here_document("own", baseline.text) + fmt::format(R"sh(
    on() {{ command=$1; shift; xeon $command --library {0} "$@"; }}
    tuned='--op allreduce --ranks 8 --bytes 64'
    on tune $tuned {1}own --effort full -o new 2>said
    on simulate $tuned $(exported said)
    on simulate $tuned {1}own
    for file in '{1}own' "$(exported said)" ''; do
      on simulate --op allreduce --ranks 7,9 --bytes 64 $file
      on simulate --op allreduce,alltoall --ranks 8 --bytes 32,256 $file
    done
    grep -q 'It replaces own, and keeps its rules' said)sh",
                                                        baseline.library, baseline.option),
      "latency_us");
  CHECK(times.at(1) == times.at(0));
  CHECK(times.at(2).at(0) > times.at(0).at(0));
  for (const std::size_t own : {3, 4}) {
    CHECK(times.at(own + 2) == times.at(own));
    CHECK(times.at(own + 4) != times.at(own));
  }
}

TEST_CASE("tune does not write over the file that is its baseline") {
  const Ending ending =
      shell(file_helpers + "echo 0 >own; xeon tune --library openmpi-4.1 --op bcast -o own" +
            set_rules + "own; echo $? $(cat own)");
  CHECK(ending.out == "2 0\n");
  CHECK_THAT(ending.err, Contains("own is an input of this command"));
}

TEST_CASE("a path in a scenario or a profile is relative to that file") {
  const auto ran = columns_from(R"sh(
    mkdir site; echo 1 7 1 1 1 0 3 0 0 >site/rules
    echo "coll_tuned_use_dynamic_rules = 1" >site/on; echo "coll_tuned_bcast_algorithm = 5" >site/force
    printf "library = 'openmpi-4.1'\n[set]\ncoll_tuned_dynamic_rules_filename = ['rules', 'none']" >site/scenario.toml
    printf "include = 'openmpi-4.1'\n[settings]\nmca_base_param_files = 'on,force'" >site/profile.toml
    xeon simulate site/scenario.toml --op bcast --ranks 8 --bytes 4
    xeon simulate --library site/profile.toml --op bcast --ranks 8 --bytes 4)sh",
                                "ran");
  CHECK(nlohmann::json(ran).dump() == R"([["pipeline","knomial"],["binary_tree"]])");
}

TEST_CASE("a journal is not resumed after a change to a rules file, however it was named") {
  const Ending ending = shell(file_helpers + R"sh(
    printf 'coll_tuned_use_dynamic_rules = 1\ncoll_tuned_dynamic_rules_filename = rules' >params
    for algorithm in 3 3 5; do
      echo 1 7 1 1 1 0 $algorithm 0 0 >rules
      xeon simulate --library openmpi-4.1 --op bcast --bytes 8 --set mca_base_param_files=params \
        --shard 1/1 -o out 2>&1 | grep -c resuming
    done)sh");
  CHECK(ending.out == "0\n1\n0\n");
}

TEST_CASE("tune keeps the component of a profile, and puts its rules before that") {
  const auto ran = columns_from(R"sh(
    printf "include = 'shmsim'\n[component]\nbcast = 'chain'\nreduce = 'linear'" >own.toml
    xeon tune --library own.toml --op bcast --ranks 7 --bytes 1K -o new.toml
    xeon simulate --library new.toml --op bcast,reduce --ranks 7,8 --bytes 1K)sh",
                                "ran");
  CHECK(ran.at(0).at(0) != "chain");
  CHECK(ran.at(1) == std::vector<nlohmann::json>{ran[0][0], "chain", "linear", "linear"});
}

TEST_CASE("tune keeps the variables and the other definitions of a profile") {
  const auto ran = columns_from(R"sh(
    cat >own.toml <<'END'
include = ["shmsim"]
extrapolated = ["ranks=8.."]
[variables."my.reduce"]
sets = "reduce"
words = ["line -> linear", "pipe -> pipeline"]
[prefixes]
"MY_" = "my."
[machines.xeon-6126]
eager_limit = 64
END
    xeon tune --library own.toml --op bcast --ranks 7 --bytes 1K -o new.toml
    grep -q 'extrapolated.*ranks=8' new.toml && grep -q 'xeon-6126.*eager_limit.*64' new.toml &&
    xeon simulate --library new.toml --op reduce --ranks 8 --bytes 1K --set MY_reduce=line,pipe)sh",
                                "ran");
  CHECK(ran.at(1) == std::vector<nlohmann::json>{"linear", "pipeline"});
}

}  // namespace shmsim::test
