#include "shmsim/scenarios/cases/notes.hpp"

#include <algorithm>

#include <fmt/ranges.h>

namespace shmsim {

std::string abridged_list(const std::vector<std::string>& items) {
  constexpr std::size_t most_named = 6;
  if (items.size() <= most_named) return fmt::to_string(fmt::join(items, ", "));
  return fmt::format("{}, {}, ..., {}", items[0], items[1], items.back());
}

void Notes::add(const std::string& before, const std::string& subject, const std::string& after) {
  const auto [entry, is_new] = topics_.try_emplace({before, after}, Topic{sentences_.size(), {}});
  if (is_new) sentences_.emplace_back();
  auto& [position, subjects] = entry->second;
  if (std::ranges::count(subjects, subject) > 0) return;
  subjects.push_back(subject);
  sentences_[position] = before + abridged_list(subjects) + after;
}

}  // namespace shmsim
