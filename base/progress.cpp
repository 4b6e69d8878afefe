#include "shmsim/base/progress.hpp"

#include <cstdio>
#include <string>

#include <fmt/core.h>
#include <unistd.h>

namespace shmsim {
namespace {

constexpr std::size_t width = 30;
constexpr std::chrono::milliseconds interval{100};
constexpr const char* erase_line = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (last_drawn_ != start_) std::fputs(erase_line, stderr);
}

void ProgressBar::show(std::size_t done, std::size_t total) {
  const Clock::time_point now = Clock::now();
  if (!on_terminal_ || now - last_drawn_ < interval) return;
  last_drawn_ = now;
  fmt::print(stderr, "{}[{:<{}}] {} of {} cases, {:.0f} s", erase_line,
             std::string(done * width / total, '#'), width, done, total,
             std::chrono::duration<double>(now - start_).count());
}

}  // namespace shmsim
