#include "shmsim/algorithms/profiles/tuning_file.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {

std::string mpi_name_of(const Shape& shape) {
  return std::string(name_of(shape.collective, collective_names)) +
         (is_vector_form(shape) ? "v" : "");
}

std::optional<Collective> collective_of(std::string_view mpi_name) {
  for (std::size_t index = 0; index < collective_names.size(); ++index) {
    const auto collective = static_cast<Collective>(index);
    if (mpi_name == collective_names[index] ||
        mpi_name == mpi_name_of({.collective = collective, .blocks_vary = true})) {
      return collective;
    }
  }
  return std::nullopt;
}

std::span<const Variable::Word> algorithms_of(const Profile& profile, std::string_view mpi_name) {
  for (const auto& [name, variable] : profile.variables) {
    if (std::ranges::count(variable.sets, mpi_name, &Variable::Target::key) > 0) {
      return variable.words;
    }
  }
  return {};
}

std::string TuningFile::read() const {
  return read_text_file(path_, 64 * mib);
}

void TuningFile::note_lacking(const std::set<std::string>& algorithms) {
  if (algorithms.empty()) return;
  notes_.push_back(fmt::format(
      "{}: shmsim lacks {}; such a call gets the library's usual choice, marked as extrapolated",
      path_, fmt::join(algorithms, ", ")));
}

std::string no_bearing_note(std::string_view path, const std::set<std::string>& names) {
  return fmt::format("{}: no bearing on what shmsim models: {}", path, fmt::join(names, ", "));
}

}  // namespace shmsim
