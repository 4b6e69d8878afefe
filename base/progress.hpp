// A progress bar on standard error, if that is a terminal.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>

namespace shmsim {

/// A thread redraws the bar, so that its clock keeps running during a long case. That thread takes
/// no lock that a forked worker needs.
class ProgressBar {
 public:
  /// The bar is erased when this object ends.
  void show(std::size_t done, std::size_t total);

 private:
  using Clock = std::chrono::steady_clock;

  void redraw_until(const std::stop_token& stop);

  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_started_ = false;
  std::size_t done_ = 0;
  std::size_t total_ = 0;
  std::jthread drawer_;
};

}  // namespace shmsim
