#include "shmsim/trace/recording/library_version.hpp"

#include <fmt/ranges.h>

#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"

namespace shmsim::recording {

std::string name_and_version(std::string_view text) {
  if (constexpr std::string_view cray = "MPI VERSION"; text.starts_with(cray)) {
    text.remove_prefix(cray.size());
  }
  std::vector<std::string_view> words = words_of(text.substr(0, text.find_first_of(",(\n")));
  std::erase_if(words, [](std::string_view word) {
    return lower_case(word).starts_with("version") || word == ":";
  });
  return fmt::to_string(fmt::join(words, " "));
}

std::string nearest_profile(std::string_view text, std::string_view pml) {
  const bool asks_for_ucx = lower_case(pml) == "ucx";
  if (constexpr std::string_view open_mpi = "Open MPI v"; text.starts_with(open_mpi)) {
    const int major = std::stoi(std::string(text.substr(open_mpi.size())));
    return std::string(major < 5 ? "openmpi-4.1" : "openmpi-5.0") + (asks_for_ucx ? "-ucx" : "");
  }
  // Later versions of MVAPICH are built on MPICH's ch4 device.
  if (text.starts_with("MVAPICH2")) return "mvapich2-2.3";
  if (text.find("CRAY MPICH") != std::string_view::npos) return "cray-mpich-8";
  // MPICH bypasses its own shared memory only if UCX is the only netmod that it was built with.
  for (TextLines lines(text, "MPI_Get_library_version"); lines.next();) {
    const std::vector<std::string_view> over_ucx{"MPICH", "Device:", "ch4:ucx"};
    if (words_of(lines.line()) == over_ucx) return "mpich-4-ucx";
  }
  return name_and_version(text).starts_with("MPICH 5") ? "mpich-5" : "mpich-4";
}

}  // namespace shmsim::recording
