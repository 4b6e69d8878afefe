#include "shmsim/models/machine/data_sheet.hpp"

#include <array>
#include <cmath>

#include "shmsim/base/errors.hpp"

namespace shmsim {
namespace {

constexpr Parameter figure(std::string_view name, std::string_view help, double min, double max) {
  return {.name = name, .help = help, .kind = Parameter::Kind::real, .range = {min, max}};
}

}  // namespace

void check_parameter(const Parameter& parameter, double value) {
  parameter.check(value);
  if (!parameter.name.ends_with("page_kib") || value == 0) return;
  if (value < 4 || value != std::exp2(std::round(std::log2(value)))) {
    throw InputError("{} is not a power of two from 4 up", value);
  }
}

std::span<const Parameter> data_sheet_figures() {
  // clang-format off
  static constexpr std::array figures{
    figure("clock_ghz", "Clock rate that the cores sustain when all are busy", 0.01, 100),
    figure("relative_ipc", "Instructions per cycle, with Skylake as 1", 0.1, 10),
    figure("memory_channels", "Populated memory channels of one socket, in units of 64 bits", 1, 1024),
    figure("memory_mts", "Speed of a channel, in megatransfers a second", 100, 1e5),
    figure("socket_links", "Links between one pair of sockets", 1, 64),
    figure("socket_link_peak_gbps", "Peak bandwidth of one such link, in one direction", 1, 1e4),
    figure("l3s_per_die", "L3s that share one die's link to the rest of the socket", 1, 64),
    figure("write_allocate", "1 if a copy fetches its destination before it overwrites it, and 0 if not", 0, 1),
    figure("page_kib", "Size of a page", 4, 1024),
    figure("huge_page_kib", "Size of a transparent huge page, or 0 for none", 0, 1024 * 1024),
  };
  // clang-format on
  return figures;
}

}  // namespace shmsim
