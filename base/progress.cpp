#include "shmsim/base/progress.hpp"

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

/// Formats on the stack. An allocator other than glibc's may keep its lock across a fork.
void draw(std::size_t done, std::size_t total, double seconds) {
  fmt::memory_buffer line;
  line.append(erase_line);
  // Without a total, only the clock shows that the work goes on.
  if (total > 0) {
    const std::size_t filled = done * width / total;
    fmt::format_to(fmt::appender(line), "[{:#<{}}{:{}}] {} of {} cases, ", "", filled, "",
                   width - filled, done, total);
  }
  fmt::format_to(fmt::appender(line), "{:.0f} s", seconds);
  write_to_terminal({line.data(), line.size()});
}

}  // namespace

void ProgressBar::show(std::size_t done, std::size_t total) {
  std::unique_lock lock(mutex_);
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

  // A thread allocates as it starts, and the caller's next step may be a fork.
  changed_.wait(lock, [this] { return has_started_; });
}

void ProgressBar::redraw_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  has_started_ = true;
  changed_.notify_one();
  bool is_drawn = false;
  while (!changed_.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    draw(done_, total_, elapsed.count());
    is_drawn = true;
  }
  if (is_drawn) write_to_terminal(erase_line);
}

}  // namespace shmsim
