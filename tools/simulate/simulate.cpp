#include "shmsim/tools/simulate/simulate.hpp"

#include <algorithm>
#include <csignal>
#include <set>

#include <fmt/ranges.h>
#include <sys/utsname.h>

#include "shmsim/base/digest.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/paths.hpp"
#include "shmsim/base/posix.hpp"
#include "shmsim/tools/simulate/fingerprints.hpp"
#include "shmsim/tools/simulate/journal.hpp"

namespace shmsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view journal_extension = ".journal";

/// A sweep's cases, or a shard's.
struct Cases {
  Cases(const Scenario& scenario, const Registry& registry, const SweepOptions& options) {
    Resolver resolver(registry, options.backend);
    std::string files = digest_of_files_read_by([&] {
      results = unmeasured(options.mpi != nullptr ? options.mpi->resolve(scenario, resolver)
                                                  : resolver.resolve(scenario));
    });
    if (options.mpi != nullptr) files += options.mpi->fingerprint();
    notes = resolver.notes();
    in_whole_sweep = results.size();
    if (options.shard) keep_only(*options.shard);
    fingerprints = fingerprints_of(results, files + options.plugins);
  }

  void keep_only(const Shard& shard) {
    const std::vector<int> shard_of = assign_to_shards(results, shard.of);
    std::vector<Result> own;
    for (std::size_t index = 0; index < results.size(); ++index) {
      if (shard_of[index] == shard.number) own.push_back(std::move(results[index]));
    }
    results = std::move(own);
  }

  /// Returns how many of the cases have an entry.
  std::size_t fill_from(const JournalEntries& entries) {
    std::size_t found = 0;
    for (std::size_t index = 0; index < results.size(); ++index) {
      const auto entry = entries.find(fingerprints[index]);
      if (entry == entries.end()) continue;
      results[index].measurement = entry->second.measurement;
      results[index].failure = entry->second.failure;
      ++found;
    }
    return found;
  }

  Report report(Format format) const {
    Report made = report_of(results, format);
    made.notes.insert(made.notes.begin(), notes.begin(), notes.end());
    return made;
  }

  std::vector<Result> results;
  std::vector<std::string> fingerprints;
  std::vector<std::string> notes;
  std::size_t in_whole_sweep = 0;
};

std::string_view what_may_differ(Backend backend) {
  return backend == Backend::native
             ? "an option, an input file, a plugin, the build of shmsim or the kind of host differs"
             : "an option, an input file, a plugin or the build of shmsim differs";
}

/// The journal's path for an output file, or nothing for a device or a pipe. Links are resolved, so
/// that the journal of /dev/stdout is not put in /dev.
std::optional<fs::path> journal_beside(const fs::path& output) {
  std::error_code absent;
  if (output.empty() || is_other(output, absent)) return std::nullopt;
  const fs::path file = is_symlink(output, absent) ? weakly_canonical(output, absent) : output;
  return fs::path(file).concat(journal_extension);
}

/// The name is a digest of the sweep. For a native sweep it includes the host's name, so that hosts
/// that share a home directory save separate journals.
fs::path journal_in_state_folder(const Cases& cases, Backend backend) {
  utsname host{};
  if (backend == Backend::native) uname(&host);
  const std::string sweep = fmt::format("{} {}", host.nodename, fmt::join(cases.fingerprints, ""));
  return (private_folder(user_state, "shmsim") / digest(sweep)).concat(journal_extension);
}

/// Saves a sweep's results in its journal. If that cannot be written, the sweep goes on without it.
class Checkpoint {
 public:
  Checkpoint(Cases& cases, const SweepOptions& options) : cases_(cases), options_(options) {
    if (cases.results.size() <= 1 && !options.shard) return;
    try {
      open();
    } catch (const RunError& error) {
      close_after(error);
    }
  }

  void save(std::size_t index) {
    if (!writer_) return;
    try {
      writer_->add(cases_.fingerprints[index], cases_.results[index],
                   options_.shard.value_or(Shard{}).of);
    } catch (const RunError& error) {
      close_after(error);
    }
  }

  /// Empty unless this process has opened the journal.
  const fs::path& path() const { return path_; }
  bool is_complete() const { return writer_.has_value(); }

 private:
  void open() {
    const std::optional<fs::path> beside = journal_beside(options_.output);
    const fs::path path = beside ? *beside : in_state_folder();
    JournalEntries entries;
    if (std::error_code absent; exists(path, absent)) read_journal(path, entries);
    if (writer_.emplace(path).is_held_by_another()) {
      if (!beside) throw RunError("another shmsim is running the same");
      throw InputError("--output: another shmsim is writing {}", options_.output.string());
    }
    path_ = path;
    if (options_.resume && !entries.empty()) {
      resume_from(entries);
      writer_->start_after_last_entry();
    } else {
      writer_->start_afresh();
    }
    for (const int signal : {SIGINT, SIGTERM}) {
      set_signal_message(
          signal,
          fmt::format("the finished cases are in {}; the same command resumes", path.string()));
    }
  }

  fs::path in_state_folder() const try {
    return journal_in_state_folder(cases_, options_.backend);
  } catch (const InputError& error) {
    throw RunError("{}", error.what());
  }

  void resume_from(const JournalEntries& entries) const {
    if (const std::size_t found = cases_.fill_from(entries); found < entries.size()) {
      options_.on_note(fmt::format("{} results in {} are not used: {}", entries.size() - found,
                                   path_.string(), what_may_differ(options_.backend)));
    }
    const std::size_t measured = count_measured(cases_.results);
    if (measured == 0) return;
    options_.on_note(fmt::format("resuming with {} of {} cases from {}; --resume off starts afresh",
                                 measured, cases_.results.size(), path_.string()));
  }

  void close_after(const RunError& error) {
    writer_.reset();
    options_.on_note(fmt::format("this sweep goes on without a journal: {}", error.what()));
  }

  Cases& cases_;
  const SweepOptions& options_;
  fs::path path_;
  std::optional<JournalWriter> writer_;
};

/// Labels the report, so that a shard's rows are not mistaken for the whole sweep.
void mark_as_shard(Report& report, const Shard& shard, const Cases& cases,
                   const Checkpoint& checkpoint, Format format) {
  const std::string part = fmt::format("{}/{}, with {} of the sweep's {} cases", shard.number,
                                       shard.of, cases.results.size(), cases.in_whole_sweep);
  if (format == Format::table) report.output.insert(0, fmt::format("Shard {}\n", part));
  if (checkpoint.is_complete()) {
    report.notes.push_back(
        fmt::format("this is shard {}; --merge takes {}", part, checkpoint.path().string()));
  } else {
    report.failures.push_back(fmt::format("shard {}, has no journal for --merge", part));
  }
}

/// Names the shards that lack results, so that the user knows which jobs to submit again.
std::vector<std::string> incomplete_shards(const Cases& cases, const JournalEntries& entries) {
  int shards = 1;
  for (const std::string& fingerprint : cases.fingerprints) {
    const auto entry = entries.find(fingerprint);
    if (entry != entries.end()) shards = std::clamp(entry->second.shards, shards, max_shards);
  }
  const std::vector<int> shard_of = assign_to_shards(cases.results, shards);
  std::set<int> incomplete;
  for (std::size_t index = 0; index < cases.results.size(); ++index) {
    if (!cases.results[index].measurement) incomplete.insert(shard_of[index]);
  }
  if (shards == 1 || incomplete.empty()) return {};
  return {
      fmt::format("of {} shards, these are incomplete: {}", shards, fmt::join(incomplete, ","))};
}

}  // namespace

Report resume_sweep(const Scenario& scenario, const Registry& registry,
                    const SweepOptions& options) {
  const Controls& controls = scenario.controls();
  Cases cases(scenario, registry, options);
  Checkpoint checkpoint(cases, options);
  if (options.mpi != nullptr) {
    options.mpi->complete(cases.results, {.seed = controls.seed}, options.on_progress,
                          [&](std::size_t index) {
                            add_what_ran(cases.results[index]);
                            checkpoint.save(index);
                          });
  } else {
    complete(cases.results, controls, options.on_progress,
             [&](std::size_t index) { checkpoint.save(index); });
  }

  Report report = cases.report(controls.format);
  if (options.shard) {
    mark_as_shard(report, *options.shard, cases, checkpoint, controls.format);
  } else if (report.failures.empty() || count_measured(cases.results) == 0 ||
             !checkpoint.is_complete()) {
    report.obsolete_file = checkpoint.path();
  } else {
    report.notes.push_back(fmt::format("{} stays, so the same command retries only what failed",
                                       checkpoint.path().string()));
  }
  return report;
}

Report merge_sweep(const Scenario& scenario, const Registry& registry, const SweepOptions& options,
                   const std::vector<std::string>& files) {
  Cases cases(scenario, registry, options);
  JournalEntries entries;
  for (const fs::path file : files) {
    const fs::path journal =
        file.extension() == journal_extension ? file : journal_beside(file).value_or(file);
    blaming("--merge", [&] { read_journal(journal, entries); });
  }
  for (Result& result : cases.results) result.failure = "it is in none of the journals";
  if (cases.fill_from(entries) == 0) {
    throw InputError("--merge: none of the {} results in the journals is of this sweep: {}",
                     entries.size(), what_may_differ(options.backend));
  }
  Report report = cases.report(scenario.controls().format);
  std::ranges::copy(incomplete_shards(cases, entries), std::back_inserter(report.failures));
  return report;
}

}  // namespace shmsim
