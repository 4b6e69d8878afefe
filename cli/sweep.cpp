// `shmsim simulate` and `shmsim run`
#include "command.hpp"
#include "shmsim/tools/simulate/simulate.hpp"

namespace shmsim::cli {
namespace {

template <Backend backend>
Report sweep_cases(const Invocation& invocation) {
  const auto mpi = invocation.real_mpi();
  Scenario scenario = invocation.scenario;
  if (mpi) mpi->adopt(scenario);
  SweepOptions options{.backend = backend,
                       .output = invocation.output,
                       .resume = invocation.is_on("resume", true),
                       .mpi = mpi.get(),
                       .plugins = invocation.plugin_digests,
                       .on_progress = invocation.on_progress,
                       .on_note = [](const std::string& note) { say("note: " + note); }};
  if (const std::vector<std::string> files = invocation.values("merge"); !files.empty()) {
    invocation.refuse({"shard", "resume"}, "has no meaning beside --merge, which measures nothing");
    for (const std::string& file : files) {
      if (file.ends_with(".toml")) throw InputError("the scenario {} goes before --merge", file);
    }
    return merge_sweep(scenario, invocation.registry, options, files);
  }
  invocation.read_each("shard", [&](const auto& text) { options.shard = parse_shard(text); });
  return resume_sweep(scenario, invocation.registry, options);
}

std::vector<Option> sweep_options() {
  return {report_option,
          {"resume",
           "SWITCH",
           "Keep what this sweep finished before it was stopped (default on)",
           {"on", "off"}},
          {"shard", "K/N", "Only part K, from 1 to N, of N parts of about equal cost"},
          {"merge", "FILE...", "Measure nothing, but join these outputs of --shard, or journals"}};
}

}  // namespace

Command simulate_command() {
  return {.name = "simulate",
          .summary = "How long will it take on that machine?",
          .argument = scenario_argument,
          .keys = key_names(),
          .own_options = sweep_options(),
          .description =
              "An option takes a list with commas, and lists multiply. If a sweep is "
              "stopped, the same command resumes it.",
          .examples = {"--machine xeon-6126 --op allreduce --algorithm all --ranks 16",
                       "--machine epyc-7h12 --op pingpong --placement cores:0+1,cores:0+64",
                       "--machine epyc-7h12 --op bcast --ranks 2..128 --bytes 64K --format csv",
                       "--machine synthetic:'pack:2 l3:1 core:8 pu:1' --ranks 16 --set cma=on,off",
                       "sweep.toml --shard 3/8 -o part-3.txt",
                       "sweep.toml --merge part-*.txt --format csv -o whole.csv"},
          .perform = sweep_cases<Backend::simulated>};
}

Command run_command() {
  std::vector<Option> options = sweep_options();
  options.insert(options.begin(), {mpi_option, launcher_option});
  return {.name = "run",
          .summary = "How long does it take here, for real?",
          .argument = scenario_argument,
          .keys = key_names(),
          .own_options = options,
          .description =
              "Cases run on this host, one at a time: with shmsim's own code, whose results are "
              "checked, or with --mpi in a real library. "
              "If a sweep is stopped, the same command resumes it.",
          .examples = {"--op pingpong --bytes 8..1M",
                       "--op allreduce --algorithm all --ranks 2 --bytes 8,4K,1M",
                       "--op bcast --set cma=on,off --format json -o bcast.json",
                       "--mpi mpicc --op allreduce --algorithm all --ranks 2"},
          .perform = sweep_cases<Backend::native>};
}

}  // namespace shmsim::cli
