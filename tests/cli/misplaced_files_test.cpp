// A file that is given to the wrong option is recognised by its contents.
#include "support/program.hpp"

using namespace shmsim;
using namespace shmsim::test;
using Catch::Contains;

namespace {

struct SampleFile {
  std::string text;
  std::string advice;
  std::string own_place;  ///< Among `places_for_files`, if it is one of them.
};

const std::vector<std::string> places_for_files{"simulate ",
                                                "simulate --machine ",
                                                "simulate --library ",
                                                "simulate --network ",
                                                "simulate --placement file:",
                                                "validate --against ",
                                                "place --matrix ",
                                                "replay "};

const std::vector<SampleFile> sample_files{
    {"version = 1\nop = 'bcast'\n[set]\nbtl_vader_eager_limit = 1\n", "`shmsim simulate f`",
     "simulate "},
    {"ranks = 4\n", "`shmsim simulate f`", "simulate "},
    {"[errors.shmsim]\nranks = 4\n[topology]\nxml = '<topology>'\n", "--machine f",
     "simulate --machine "},
    {"include = \"epyc-7763\"\n", "--machine f", "simulate --machine "},
    {"<?xml version=\"1.0\"?>\n<topology version=\"2.0\">\n", "after --machine",
     "simulate --machine "},
    {"include = \"openmpi-4.1\"\n", "--library f", "simulate --library "},
    {"[measured]\ncard_numa = 1\n", "--network f", "simulate --network "},
    {"<platform version=\"4.1\">\n", "--network f", "simulate --network "},
    {"\xEF\xBB\xBFrank\t0=a slot=0\r\nrank 1=a slot=1\r\n", "--placement file:f",
     "simulate --placement file:"},
    {"op,ranks,bytes,latency_us\nbcast,2,8,1\n", "validate --against f", "validate --against "},
    {"\n# OSU MPI Latency Test v7.3\n1 0.2\n2 0.2\n4 0.2\n8 0.2\n", "validate --against f",
     "validate --against "},
    {"0,8\n8,0\n", "place --matrix f", "place --matrix "},
    {"# tuned\n1 # collectives\n2\n1\n2\n1\n0 3 0 0\n",
     "--set coll_tuned_dynamic_rules_filename=f"},
    {"rule-file-version-2\n0\n", "--set coll_tuned_dynamic_rules_filename=f"},
    {"{\"rule_file_version\": 3}\n", "--set coll_tuned_dynamic_rules_filename=f"},
    {"pml = ob1\nbtl = self,vader\n", "--set mca_base_param_files=f"},
    {"{\"collective=bcast\": {}}\n", "--set MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE=f"},
    {"Architecture:   x86_64\nCPU(s):   48\n", "`lstopo node.xml`"},
    {"Machine (187GB total)\n  Package L#0\n", "`lstopo node.xml`"},
    {"node1 slots=24\n", "--nodes"},
};

}  // namespace

TEST_CASE("a file of any kind in any other place is told its own") {
  for (const SampleFile& file : sample_files) {
    std::string script = here_document("f", file.text);
    for (const std::string& place : places_for_files) {
      if (place != file.own_place) script += fmt::format("\"$shmsim\" {}f 2>&1 | tail -1\n", place);
    }
    const std::string said = shell(script).out;
    const std::string advice = said.substr(0, said.find('\n') + 1);
    CAPTURE(file.text, said);
    CHECK_THAT(advice, Catch::StartsWith("f looks like ") && Contains(file.advice));
    CHECK(said.size() ==
          advice.size() * (places_for_files.size() - (file.own_place.empty() ? 0 : 1)));
  }
}

TEST_CASE("a faulty file in its own place gets only its own error") {
  const auto [name, text, option] = GENERATE(table<std::string, std::string, std::string>({
      {"m.toml", "[topology]\nsynthetic = 'core:'\n", "--machine "},
      {"s.toml", "op = 'bcast'\n[set]\nlink_ns = 'x'\n", ""},
      {"r", "rank 0=a slot=x\n", "--placement file:"},
      {"n.xml", "<html>\n", "--network "},
  }));
  const Ending ending = shell(here_document(name, text) + "\"$shmsim\" simulate " + option + name);
  CHECK(ending.status != 0);
  CHECK_THAT(ending.err, !Contains("looks like"));
}

TEST_CASE("a misplaced file is recognised in a scenario, and as a bare placement") {
  const std::string files =
      "mkdir d; echo 'rank 0=a slot=0' >d/r; echo 'machine = \"r\"' >d/s.toml\n";
  const Ending ending =
      shell(files + "\"$shmsim\" simulate " + GENERATE("d/s.toml", "--placement d/r"));
  CHECK(ending.status == 2);
  CHECK_THAT(ending.err, Contains("d/r looks like a rankfile; give it as --placement file:d/r"));
}

TEST_CASE("a recording is not taken for a scenario") {
  CHECK_THAT(program("simulate " SHMSIM_SOURCE_DIR "/tests/tools/replay/version-1").err,
             Contains("looks like a recording; replay, explain, place and tune take it"));
}
