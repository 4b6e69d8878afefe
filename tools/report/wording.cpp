#include "shmsim/tools/report/wording.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "shmsim/algorithms/queues/queue_design.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim::wording {
namespace {

constexpr std::size_t label_width = 14;
constexpr std::size_t terminal_width = 100;

int decimals_for(double value, int digits, int most) {
  const int before_point = value > 0 ? static_cast<int>(std::floor(std::log10(value))) + 1 : 1;
  return std::clamp(digits - before_point, 0, most);
}

std::string joined_or(const std::vector<std::string>& parts, std::string_view nothing) {
  return parts.empty() ? std::string(nothing) : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string amount(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB"};
  std::size_t unit = 0;
  for (; bytes >= kib && unit + 1 < units.size(); ++unit) bytes /= kib;
  const bool whole = unit == 0 || bytes == std::floor(bytes);
  return fmt::format("{:.{}f} {}", bytes, whole ? 0 : decimals_for(bytes, 3, 2), units[unit]);
}

std::string numbers(std::span<const int> values) {
  std::vector<std::string> parts;
  while (!values.empty()) {
    const int stride = values.size() > 1 ? values[1] - values[0] : 0;
    std::size_t run = 1;
    while (run < values.size() && values[run] - values[run - 1] == stride) ++run;
    if (stride == 1 && run >= 3) {
      parts.push_back(fmt::format("{}-{}", values[0], values[run - 1]));
    } else if (stride > 1 && run >= 5) {
      parts.push_back(fmt::format("{},{},..,{}", values[0], values[1], values[run - 1]));
    } else {
      parts.push_back(std::to_string(values[0]));
      run = 1;
    }
    values = values.subspan(run);
  }
  return fmt::to_string(fmt::join(parts, ","));
}

std::string numbered(std::string_view noun, std::span<const int> values) {
  return fmt::format("{}{} {}", noun, values.size() == 1 ? "" : "s", numbers(values));
}

TimeFormat::TimeFormat(double reference_us)
    : decimals_(decimals_for(reference_us, reference_us < 1 ? 3 : 4, 6)) {}

double TimeFormat::round(double us) const {
  const double steps = std::pow(10, decimals_);
  return std::round(us * steps) / steps + 0.0;  // Adding 0.0 turns -0 into 0.
}

std::vector<double> TimeFormat::round_all(std::span<const double> us) const {
  std::vector<double> rounded;
  double sum = 0;
  for (const double part : us) {
    rounded.push_back(round(sum + part) - round(sum));
    sum += part;
  }
  return rounded;
}

std::string TimeFormat::plain(double us) const {
  return fmt::format("{:.{}f}", round(us), decimals_);
}

std::string TimeFormat::with_sign(double us) const {
  return (round(us) > 0 ? "+" : "") + plain(us);
}

std::string labelled(std::string_view label, std::string_view text) {
  std::string lines;
  do {
    std::size_t length = text.size();
    if (constexpr std::size_t room = terminal_width - label_width; length > room) {
      length = std::min(text.find_last_of(" ,", room - 1), text.size() - 1) + 1;
    }
    const std::string_view line = text.substr(0, length);
    lines += fmt::format("{:<{}}{}\n", std::exchange(label, ""), label_width,
                         line.substr(0, line.find_last_not_of(' ') + 1));
    text = trim(text.substr(length));
  } while (!text.empty());
  return lines;
}

std::string queue(const Explanation& explanation) {
  const ResolvedCase& resolved = explanation.result.resolved;
  const Messaging& messaging = resolved.library->messaging();
  return fmt::format("{}, in {} of shared memory{}", messaging.queue->name,
                     amount(static_cast<double>(resolved.queue_bytes())),
                     resolved.network ? " on a node" : "");
}

std::string protocol(const Explanation& explanation) {
  constexpr std::array<std::string_view, protocol_names.size()> meanings{
      "no messages, so no queue is used",
      "2 copies, into the queue beside the header and out again",
      "2 copies, into the queue's buffers and out again, with no handshake",
      "a handshake, then 2 copies, into the queue's buffers and out again",
      "a handshake, then 1 copy, by the kernel",
      "a handshake, then 1 copy, from the sender's mapped buffer",
      "a handshake, then no copy: the receiver's card reads the buffer from the other node"};
  const Protocol used = explanation.traffic.largest_protocol;
  const std::string_view name = name_of(used, protocol_names);
  if (explanation.is_one_sided() && explanation.result.measurement->ran == name) {
    return fmt::format("{}: no handshake, as the origin knows where the window is", name);
  }
  const Rendezvous rendezvous = explanation.result.resolved.library->messaging().rendezvous;
  const bool is_single_copy = used == Protocol::cma || used == Protocol::xpmem;
  if (is_single_copy && (rendezvous == Rendezvous::write || rendezvous == Rendezvous::both)) {
    return fmt::format("{}: a handshake, then 1 copy, {}", name,
                       rendezvous == Rendezvous::write ? "which the sender writes"
                                                       : "of which each rank makes half");
  }
  return fmt::format("{}: {}", name, name_of(used, meanings));
}

std::string messages(const Explanation& explanation) {
  const Traffic& traffic = explanation.traffic;
  if (traffic.messages == 0) return "none";
  return fmt::format("{}, the largest of {}", traffic.messages,
                     amount(static_cast<double>(traffic.largest_bytes)));
}

std::string payload(const Explanation& explanation) {
  using enum sim::Activity;
  std::vector<std::string> parts;
  for (const auto& [activity, verb] :
       {std::pair{copy, "copied"}, {kernel_copy, "copied by the kernel"}, {reduction, "reduced"}}) {
    if (const std::size_t bytes = explanation.moved(activity); bytes > 0) {
      parts.push_back(fmt::format("{} {}", amount(static_cast<double>(bytes)), verb));
    }
  }
  return joined_or(parts, "none");
}

std::string hand_overs(const Explanation& explanation) {
  constexpr std::array<std::string_view, level_names.size() + 1> distances{
      "within a core",      "within an L3",    "between L3s",
      "between NUMA nodes", "between sockets", "between nodes"};
  const auto counts = explanation.hand_overs();
  std::vector<std::string> parts;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    if (counts[level] > 0) parts.push_back(fmt::format("{} {}", counts[level], distances[level]));
  }
  return joined_or(parts, "none");
}

}  // namespace shmsim::wording
