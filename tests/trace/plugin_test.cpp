// Plugins in real MPI jobs, under the preloaded collectives.
#include "mpi_job.hpp"

namespace shmsim::test {
namespace {

using Catch::Contains;

/// Algorithms that are right for only some calls.
constexpr std::string_view limited_source = R"(#include <shmsim/scenarios/plugin.hpp>
using namespace shmsim;

// It is right only on up to 3 ranks, and only for up to 1 MiB.
void narrow(Comm& comm, const Call& call) {
  const Bytes data = call.out.first(std::min(call.out.size(), mib));
  if (comm.rank() != call.root && comm.rank() < 3) comm.recv(data, call.root);
  for (int to = 0; comm.rank() == call.root && to < std::min(comm.size(), 3); ++to) {
    if (to != call.root) comm.send(data, to);
  }
}

// It has no fall-back for the vector form.
void one_by_one(Comm& comm, const Call& call) {
  comm.copy(call.out_block(comm.rank()), call.in);
  for (int root = 0; root < comm.size(); ++root) {
    comm.run(Call::bcast(call.out_block(root), call.type, root));
  }
}

void shmsim_plugin(Registry& registry) {
  registry.add({Collective::bcast, "narrow", "", narrow});
  registry.add({Collective::allgather, "one_by_one", "", one_by_one, {},
                collectives::falls_back_to("", collectives::unless_blocks_equal)});
}
)";

/// `job RANKS PROGRAM...` runs a job with the variables in `$variables`.
const std::string job_function = R"sh(PATH="${shmsim%/*}:$PATH"
job() { ranks=$1; shift; $mpirun -np $ranks env SHMSIM_SUMMARY=1 LD_PRELOAD="$collectives" $variables "$@"; }
)sh";

TEMPLATE_TEST_CASE("a plugin goes from its file through check and tune into a real job", "",
                   OpenMpi, Mpich) {
  // The table that is tuned has a poor allreduce, so that the plugin's is sure to win.
  const auto ending = mpi_shell(
      TestType::name,
      job_function + here_document("mine.cpp", block_of("extending.md", "cpp")) +
          here_document("batched.cpp", block_of("extending.md", "cpp", "// batched.cpp")) +
          here_document("poor.toml",
                        "include = 'shmsim'\n[tables]\nallreduce = 'segmented_ring:segsize=8'\n") +
          fmt::format(R"sh(
plugins='--plugin mine.cpp --plugin batched.cpp'
shmsim check $plugins --ranks 2,3 --schedules 2
shmsim tune $plugins --library poor.toml --set queue=batched --machine xeon-6126 --op allreduce \
  --algorithm mine --ranks 2,3 --bytes 1K,4K -o tuned.toml 2>advice
cat advice >&2
eval "$(sed -n 's/^  once, for real MPI jobs: //p' advice) --schedules 1"
eval "SHMSIM_SUMMARY=1 $(sed -n 's/^  {0}: mpirun\(.*\)PROGRAM$/$mpirun -np 2\1/p' advice) \"\$random_calls\" 5 1500"
echo timed
shmsim run --mpi mpicc.{0} $plugins --algorithm auto,mine:radix=2 --set queue=batched --bytes 8 \
  --ranks 2 --iterations 16 --format csv)sh",
                      TestType::name));
  if (!ending) return;
  INFO(ending->out << ending->err);
  CHECK(ending->status == 0);
  CHECK_THAT(ending->out, Contains("calls are right on 2 ranks") &&
                              Catch::Matches(R"([^]*\ntimed\n[^]*mine:radix=2[^]*)"));
  CHECK_THAT(ending->err,
             Contains("rank 0 used allreduce mine") && Contains("rank 0 used queue batched"));
}

TEST_CASE("a plugin gets only the calls that it was checked for") {
  const auto ending =
      mpi_shell("openmpi", job_function + here_document("limited.cpp", limited_source) + R"sh(
deploy() { shmsim deploy --plugin limited.cpp --schedules 2 "$@" >/dev/null; }
deploy --ranks 1..4 --max-bytes 64K || echo "too many ranks"
deploy --ranks 1..3 --max-bytes 2M || echo "too long"
ls *.so 2>/dev/null || echo "no file"
deploy --ranks 1..3 --max-bytes 1M
variables='SHMSIM_PLUGINS=limited.shmsim.so SHMSIM_SET=bcast=narrow;allgather=one_by_one'
job 3 "$random_calls" 1 300 --collectives Bcast,Allgather,Allgatherv --max-bytes 8000000
job 5 "$random_calls" 2 300 --collectives Bcast,Allgather,Allgatherv
printf 'include = "shmsim"\n[tables]\nallgather = "one_by_one"\n' >own.toml
variables='SHMSIM_PLUGINS=limited.shmsim.so SHMSIM_LIBRARY=own.toml'
job 2 "$random_calls" 3 100 --collectives Allgather,Allgatherv)sh");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->out ==
        "too many ranks\ntoo long\nno file\n300 calls are right on 3 ranks\n"
        "300 calls are right on 5 ranks\n100 calls are right on 2 ranks\n");
  CHECK_THAT(ending->err, Contains("rank 0 used bcast narrow") &&
                              Contains("was deployed with --max-bytes 1M") &&
                              Contains("among its --ranks") &&
                              Contains("since one_by_one needs blocks of one size"));
}

TEMPLATE_TEST_CASE("a job with a missing, changed or differing plugin stops at its start", "",
                   OpenMpi, Mpich) {
  // Each rank writes its errors to a file, since a launcher may drop them when a job aborts.
  const auto ending =
      mpi_shell(TestType::name, job_function + here_document("limited.cpp", limited_source) + R"sh(
mkdir two three
shmsim deploy --plugin limited.cpp --schedules 1 --ranks 2 --max-bytes 8 --into two >/dev/null
shmsim deploy --plugin limited.cpp --schedules 1 --ranks 2,3 --max-bytes 8 --into three >/dev/null
cp two/limited.shmsim.so copy.so
cp copy.so changed.so; printf damage | dd of=changed.so bs=1 seek=5000 conv=notrunc status=none
printf 'include = "shmsim"\n[tables]\nbcast = "narrow"\n' >own.toml
printf '#!/bin/sh\nexec env LD_PRELOAD="%s" "$@" "%s" plain 2>>errors >>output\n' "$collectives" "$unusual_jobs" >rank
pair() {
  : >errors; : >output
  if $mpirun -np 1 sh rank $1 : -np 1 sh rank ${2-$1} >/dev/null 2>&1; then echo ran; else
    cat output; grep -m 1 '^shmsim:' errors; fi
}
pair SHMSIM_PLUGINS=two/limited.shmsim.so SHMSIM_PLUGINS=copy.so
pair SHMSIM_PLUGINS=two/limited.shmsim.so SHMSIM_PLUGINS=three/limited.shmsim.so
pair SHMSIM_PLUGINS=copy.so SHMSIM_PLUGINS=
pair SHMSIM_PLUGINS=absent.so SHMSIM_PLUGINS=copy.so
pair SHMSIM_PLUGINS=changed.so
pair SHMSIM_PLUGINS=limited.cpp
pair 'SHMSIM_PLUGINS=copy.so SHMSIM_SET=bcast=narrow' SHMSIM_PLUGINS=copy.so
pair SHMSIM_LIBRARY=own.toml >/dev/null; cat output errors >&2)sh");
  if (!ending) return;
  INFO(ending->err);
  CHECK(ending->out == R"(ran
shmsim: SHMSIM_PLUGINS: the ranks have different plugins
shmsim: SHMSIM_PLUGINS: the ranks have different plugins
shmsim: SHMSIM_PLUGINS: cannot read absent.so
shmsim: SHMSIM_PLUGINS: changed.so is not a file as `shmsim deploy` wrote it
shmsim: SHMSIM_PLUGINS: limited.cpp is not a file as `shmsim deploy` wrote it
shmsim: SHMSIM_LIBRARY: the ranks have different values, or different files
)");
  CHECK_THAT(ending->err, Contains("unknown bcast algorithm 'narrow'") &&
                              Contains("SHMSIM_PLUGINS must name") && !Contains("gathered"));
}

}  // namespace
}  // namespace shmsim::test
