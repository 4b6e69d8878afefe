// Formats the phrases and numbers that explanations use.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim::wording {

/// Formats a size, as in "384 B" or "1.50 MiB".
std::string amount(double bytes);
/// Lists the values in their given order, with runs shortened, as in "0-3,8" or "0,2,..,14".
std::string numbers(std::span<const int> values);
/// Puts a noun before the numbers, as in "rank 3" or "ranks 0-3,8".
std::string numbered(std::string_view noun, std::span<const int> values);

/// Formats microseconds with a fixed number of decimals. That number gives the reference time four
/// digits, or three if it is below 1 us.
class TimeFormat {
 public:
  explicit TimeFormat(double reference_us);

  double round(double us) const;
  /// Rounds the values so that they add up to their rounded sum.
  std::vector<double> round_all(std::span<const double> us) const;
  std::string plain(double us) const;
  std::string with_sign(double us) const;

 private:
  int decimals_ = 0;
};

/// Formats a label followed by text, which wraps in a column beside the label.
std::string labelled(std::string_view label, std::string_view text);

// Each of these phrases one fact of an explanation.

std::string queue(const Explanation& explanation);
std::string protocol(const Explanation& explanation);
std::string messages(const Explanation& explanation);
std::string payload(const Explanation& explanation);
std::string hand_overs(const Explanation& explanation);

}  // namespace shmsim::wording
