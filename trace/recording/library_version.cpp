#include "shmsim/trace/recording/library_version.hpp"

#include <fmt/format.h>

#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"

namespace shmsim::recording {

std::string name_and_version(std::string_view text) {
  std::vector<std::string_view> words = words_of(text.substr(0, text.find_first_of(",\n")));
  std::erase_if(words,
                [](std::string_view word) { return word.starts_with("Version") || word == ":"; });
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
  // MPICH bypasses its own shared memory only if UCX is the only netmod that it was built with.
  for (TextLines lines(text, "MPI_Get_library_version"); lines.next();) {
    const std::vector<std::string_view> over_ucx{"MPICH", "Device:", "ch4:ucx"};
    if (words_of(lines.line()) == over_ucx) return "mpich-4-ucx";
  }
  return "mpich-4";
}

}  // namespace shmsim::recording
