#include "shmsim/base/progress.hpp"

#include <condition_variable>
#include <csignal>

#include <fmt/format.h>
#include <unistd.h>

namespace shmsim {
namespace {

constexpr std::size_t width = 30;
constexpr std::chrono::milliseconds interval{100};
constexpr std::string_view erase_line = "\r\033[K";

// This bypasses stdio, whose lock a process that is forked meanwhile would never see released.
void write_to_terminal(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

/// Without a total, only the clock shows that the work goes on.
std::string format_progress(std::size_t done, std::size_t total, double seconds) {
  if (total == 0) return fmt::format("{:.0f} s", seconds);
  return fmt::format("[{:<{}}] {} of {} cases, {:.0f} s", std::string(done * width / total, '#'),
                     width, done, total, seconds);
}

}  // namespace

void ProgressBar::show(std::size_t done, std::size_t total) {
  const std::scoped_lock lock(mutex_);
  done_ = done;
  total_ = total;
  if (drawer_.joinable() || isatty(STDERR_FILENO) != 1) return;

  // The thread inherits the mask, and so leaves all signals to the main thread.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  drawer_ = std::jthread([this](const std::stop_token& stop) { redraw_until(stop); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ProgressBar::redraw_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any pause;
  bool is_drawn = false;
  while (!pause.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    write_to_terminal(std::string(erase_line) + format_progress(done_, total_, elapsed.count()));
    is_drawn = true;
  }
  if (is_drawn) write_to_terminal(erase_line);
}

}  // namespace shmsim
