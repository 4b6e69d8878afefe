#include "shmsim/algorithms/profiles/rules_file.hpp"

#include <fmt/format.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

bool suits(const RulesFile::Block& block, const Shape& shape) {
  using enum RulesFile::Distribution;
  if (block.distribution == one_per_node && shape.nodes < shape.ranks) return false;
  if (block.distribution == single_node && shape.nodes > 1) return false;
  return block.range.holds(shape.ranks);
}

/// Gives the algorithm those of the rule's values that Open MPI passes to it.
std::string with_arguments(const Algorithm& algorithm, const RulesFile::MessageRule& rule) {
  std::string text(algorithm.name);
  for (const Parameter& parameter : algorithm.parameters) {
    const auto pass = [&](std::size_t value) {
      text +=
          fmt::format(":{}={}", parameter.name, std::clamp(value, parameter.min, parameter.max));
    };
    if (parameter.name == "segsize" && rule.segsize > 0) pass(rule.segsize);
    if (parameter.name == "fanout") pass(rule.fanout);
    // A scatter takes its limit only from a variable.
    if (parameter.name == "max_requests" && rule.max_requests &&
        algorithm.collective != Collective::scatter) {
      pass(*rule.max_requests);
    }
  }
  return text;
}

/// Sets the rule's `choice`, and its `algorithm` to an id. Returns false if `words` lack it.
bool name_choice(RulesFile::MessageRule& rule, std::span<const Variable::Word> words,
                 Collective collective, const Registry& registry) {
  for (std::size_t id = 0; id < words.size(); ++id) {
    const auto& [typed, meaning] = words[id];
    if (rule.algorithm != std::to_string(id) && lower_case(rule.algorithm) != typed) continue;
    rule.algorithm = std::to_string(id);
    if (id > 0) rule.choice = with_arguments(*registry.parse(collective, meaning).algorithm, rule);
    return true;
  }
  return false;
}

}  // namespace

RulesFile::RulesFile(std::string file, const Profile& profile, const Registry& registry)
    : TuningFile(std::move(file)) {
  const std::string text = read();
  is_json_ = trim(text).starts_with('{');
  collectives_ = (is_json_ ? read_json_rules : read_classic_rules)(text, path(), notes_);
  name_choices(profile, registry);
}

// JSON is for Open MPI 6, which has more algorithms than the profiles.
void RulesFile::name_choices(const Profile& profile, const Registry& registry) {
  std::set<std::string> untuned;
  std::set<std::string> lacking;
  for (auto& [id, blocks] : collectives_) {
    const std::string_view name = mpi_collective_names[id];
    const std::span<const Variable::Word> words = algorithms_of(profile, name);
    if (words.empty()) {
      untuned.insert(fmt::format("the rules for {}", name));
      continue;
    }
    for (Block& block : blocks) {
      for (MessageRule& rule : block.rules) {
        if (name_choice(rule, words, collective_of(name).value(), registry)) continue;
        if (!is_json_) {
          throw InputError("{}: {} has no algorithm {} for {}; its ids are 0 to {}", rule.origin,
                           profile.name, rule.algorithm, name, words.size() - 1);
        }
        lacking.insert(fmt::format("algorithm {} of {}", rule.algorithm, name));
      }
    }
  }
  if (!untuned.empty()) notes_.push_back(no_bearing_note(path(), untuned));
  note_lacking(lacking);
}

std::size_t RulesFile::id_of(std::string_view mpi_name) {
  return parse_enum<std::size_t>("collective", mpi_name, mpi_collective_names);
}

// The built-in table goes by one block, where the file goes by the blocks of all ranks. The
// exception is allgatherv, whose size is the mean block in both. A scan's count is ignored.
std::size_t RulesFile::message_size(const Shape& shape) {
  if (shape.collective == Collective::scan || shape.collective == Collective::exscan) {
    return shape.ranks * size_of(shape.type);
  }
  const bool sums_blocks = has_block_for_each_rank(shape.collective) && !shape.blocks_vary;
  return sums_blocks ? shape.ranks * shape.bytes : shape.bytes;
}

std::optional<TuningFile::Verdict> RulesFile::select(const Shape& shape) const {
  const std::string name = mpi_name_of(shape);
  const auto blocks = collectives_.find(id_of(name));
  if (blocks == collectives_.end() || name == "gatherv" || name == "scatterv") return std::nullopt;
  const auto block =
      std::ranges::find_if(blocks->second, [&](const Block& one) { return suits(one, shape); });
  if (block == blocks->second.end()) return std::nullopt;
  const std::size_t size = message_size(shape);
  const auto rule = std::ranges::find_if(
      block->rules, [&](const MessageRule& one) { return one.range.holds(size); });
  if (rule == block->rules.end() || rule->algorithm == "0") return std::nullopt;
  if (rule->choice.empty()) {
    return Verdict{"", fmt::format("shmsim lacks the algorithm of {}", rule->origin)};
  }
  return Verdict{rule->choice,
                 fmt::format("the rule at {} picks it for {} and a message size of {}",
                             rule->origin, counted(shape.ranks, "rank"), size)};
}

}  // namespace shmsim
