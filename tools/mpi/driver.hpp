// Runs driver.c as jobs of the user's MPI library, and reads what it prints.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "shmsim/native/launcher.hpp"
#include "shmsim/tools/mpi/wrapper.hpp"

namespace shmsim {

/// What the cases of one launch have in common.
struct DriverJob {
  std::string environment;  ///< Shell commands that precede the launcher, each ended by `;`.
  std::vector<native::Affinity> ranks;
};

struct DriverTiming {
  int calls = 0;
  std::vector<double> call_us;  ///< Each rank's mean time for a call. Empty if the case failed.
  std::string failure;
  /// Of a non-blocking call: each rank's computation, and its time without any.
  std::vector<double> compute_us;
  std::vector<double> pure_us;
  // These are as in `Measurement`.
  bool oversubscribed = false;
  bool host_was_busy = false;
  bool cores_moved = false;
  std::string pin_failure;
};

struct DriverOutput {
  /// What follows the keyword, for each of the driver's lines that starts with it.
  std::vector<std::string> lines(std::string_view keyword) const;
  /// The lines of the launcher and the library, indented.
  std::string foreign_text() const;

  std::string text;    ///< Both standard output and standard error.
  std::string ending;  ///< How the launcher ended, as in "ended with status 1".
};

class Driver {
 public:
  /// `launcher` is a shell command that takes `-n RANKS PROGRAM`. If it is empty, the launcher is
  /// the one beside the wrapper. Throws InputError.
  Driver(const MpiWrapper& wrapper, const std::string& launcher);

  const std::string& launcher() const { return launcher_; }

  /// Throws RunError, with the launcher's own words, unless the job starts on this host.
  DriverOutput launch(const DriverJob& job, const std::string& arguments) const;

  using OnTiming = std::function<void(std::size_t, DriverTiming)>;

  /// Times the cases in few launches. Each is the driver's arguments that describe it. A case that
  /// the host disturbed is repeated, and one that crashes does not take the others with it.
  void time(const DriverJob& job, std::span<const std::string> cases,
            const OnTiming& on_timing) const;

 private:
  std::string program_;
  std::string launcher_;
};

}  // namespace shmsim
