// The phrases and figures of which explanations are made.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "shmsim/tools/report/explanation.hpp"

namespace shmsim::wording {

/// "384 B", "1.50 MiB".
std::string amount(double bytes);
/// In their order, with runs shortened: "0-3,8", "0,2,..,14".
std::string numbers(std::span<const int> values);
/// "rank 3", "ranks 0-3,8".
std::string numbered(std::string_view noun, std::span<const int> values);

/// Microseconds with as many decimals as give a reference time four digits, or three below 1 us.
class Scale {
 public:
  explicit Scale(double reference_us);

  double round(double us) const;
  /// So that the rounded values add up to the rounded sum.
  std::vector<double> round_all(std::span<const double> us) const;
  std::string plain(double us) const;
  std::string with_sign(double us) const;

 private:
  int decimals_ = 0;
};

/// A line that begins with a label and wraps beside it.
std::string labelled(std::string_view label, std::string_view text);

// One fact of an explanation each.

std::string queue(const Explanation& explanation);
std::string protocol(const Explanation& explanation);
std::string messages(const Explanation& explanation);
std::string payload(const Explanation& explanation);
std::string hand_overs(const Explanation& explanation);

}  // namespace shmsim::wording
