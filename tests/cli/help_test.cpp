// The help, the manual page and completion, which all come from one table.
#include "shmsim/base/text.hpp"
#include "support/program.hpp"

using namespace shmsim;
using namespace shmsim::test;

namespace {

/// Returns the completions, separated by spaces.
std::string offers_for(const std::string& words) {
  return std::string(trim(program("--complete " + words + " | paste -sd ' '").out));
}

}  // namespace

TEST_CASE("the version is the changelog's latest") {
  const std::string changes = read_text_file(SHMSIM_SOURCE_DIR "/CHANGELOG.md", mib);
  const std::size_t start = changes.find("\n## ") + 4;
  CHECK(program("--version").out ==
        "shmsim " + changes.substr(start, changes.find_first_of(" \n", start) - start) + '\n');
}

TEST_CASE(
    "each command has examples, and its help, manual page and completion name the same options") {
  const Ending ending = shell(R"sh(
    "$shmsim" --manual | groff -man -ww -Tascii -P-cbou -rLL=200n >page
    options() { grep -o -- '--[a-z][a-z-]*' | sort -u; }
    for command in $("$shmsim" --complete ''); do
      "$shmsim" $command --help >help || echo "no help for $command"
      "$shmsim" --complete $command - >offered
      grep '^  -' help | cut -c-29 | options | diff - offered
      options <page | comm -13 - offered
      grep "^  shmsim $command" help | sed 's/ -- .*//' >examples
      options <examples | comm -23 - offered
      while read -r example; do grep -qF -- "$example" page || echo "$example"; done <examples
      [ -s examples ] && printf '%s ' $command
    done)sh");
  CHECK(ending.err.empty());
  CHECK(ending.out ==
        "calibrate check deploy derive doctor explain list place record replay run simulate tune "
        "validate ");
}

TEST_CASE("completion offers what may follow") {
  const auto [words, offers] = GENERATE(table<std::string, std::string>({
      {"re", "record replay"},
      {"--v", "--version"},
      {"simulate --sh", "--shard"},
      {"doctor --m", ""},
      {"list p", "parameters placements"},
      {"run --machine epyc", "epyc-7742 epyc-7763 epyc-7h12 epyc-9374f epyc-9654 epyc-9755"},
      {"run --machine=xeon-6", "--machine=xeon-6126"},
      {"run --op bcast,allr", "bcast,allreduce"},
      {"run --op allreduce --algorithm rab", "rabenseifner"},
      {"run --op barrier --algorithm rab", ""},
      {"run --op nonsense --algorithm a", "all auto"},
      {"run --placement cor", "core core: cores:"},
      {"run --set clock_", "clock_ghz="},
      {"run --library openmpi-4.1 --set btl_vader_eager", "btl_vader_eager_limit="},
      {"run --format ''", "csv json table"},
      {"tune --effort ''", "full quick"},
      {"run --plugin ''", ""},
      {"record -- mpirun --", ""},
      {"nonsense ''", ""},
  }));
  CAPTURE(words);
  CHECK(offers_for(words) == offers);
}

TEST_CASE("bash completes the part of a word that it would replace") {
  const Ending ending = shell(here_document("try", R"sh(source "$1"
tab() { COMP_LINE=$1 COMP_POINT=${#1}; _shmsim "$program" "$2"; echo "${COMPREPLY[*]}"; }
program=$2
tab 'shmsim sim' sim; tab 'shmsim run --format ' ''; tab 'shmsim run --format=j' j
)sh") + "bash try '" SHMSIM_SOURCE_DIR "/cli/completion.bash' \"$shmsim\"");
  CHECK(ending.out == "simulate\ncsv json table\njson\n");
}

TEST_CASE("zsh completes names, or else files") {
  if (shell("command -v zsh").status != 0) return skip("zsh");
  const Ending ending = shell(here_document("try", R"sh(script=$1 program=$2
compadd() { shift $@[(i)--]; (( $# )) && echo $@ }
_files() { echo files }
tab() { words=($program "$@") CURRENT=$(( $# + 1 )) PREFIX=$@[-1]; source $script }
tab sim; tab run --placement cor; tab run --plugin ''
)sh") + "zsh try '" SHMSIM_SOURCE_DIR "/cli/completion.zsh' \"$shmsim\"");
  CHECK(ending.out == "simulate\ncore: cores:\ncore\nfiles\n");
}
