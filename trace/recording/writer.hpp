// Writes one rank's part of a recording. Everything here throws RunError.
#pragma once

#include <memory>

#include "shmsim/trace/recording/definitions.hpp"

namespace shmsim::recording {

class Writer {
 public:
  Writer(const std::filesystem::path& directory, int rank);
  ~Writer();

  /// The event refers to communicators and windows by this rank's local numbers.
  void write(const Event& event);

  /// Fills in the times, the windows and the rank's file, and closes the part.
  void finish(Definitions definitions, Definitions::Rank rank);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace shmsim::recording
