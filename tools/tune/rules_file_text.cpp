#include "shmsim/tools/tune/rules_file_text.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// The classic format gives each item only a start. This returns the item that applies from each
/// start on, or an empty one where none does. The first start is `least`.
template <class Item>
std::map<std::size_t, const Item*> by_start(const std::vector<Item>& items, std::size_t least) {
  static const Item none;
  std::set<std::size_t> starts{least};
  for (const Item& item : items) {
    starts.insert(std::max(item.range.min, least));
    if (item.range.max != RulesFile::Range::unbounded) starts.insert(item.range.max + 1);
  }
  std::map<std::size_t, const Item*> steps;
  for (const std::size_t start : starts) {
    const auto found =
        std::ranges::find_if(items, [&](const Item& item) { return item.range.holds(start); });
    const Item* item = found == items.end() ? &none : &*found;
    if (steps.empty() || item != steps.rbegin()->second) steps[start] = item;
  }
  return steps;
}

std::string classic_line(std::size_t start, const RulesFile::MessageRule& rule) {
  std::string line =
      fmt::format("    {} {} {} {}", start, rule.algorithm, rule.fanout, rule.segsize);
  if (rule.max_requests) line += fmt::format(" {}", *rule.max_requests);
  return line + (rule.choice.empty() ? "" : " # " + rule.choice) + '\n';
}

nlohmann::ordered_json json_range(const std::string& name, RulesFile::Range range) {
  nlohmann::ordered_json object{{name + "_min", range.min}};
  if (range.max != RulesFile::Range::unbounded) object[name + "_max"] = range.max;
  return object;
}

nlohmann::ordered_json json_rule(const RulesFile::MessageRule& rule) {
  nlohmann::ordered_json object = json_range("msg_size", rule.range);
  const nlohmann::ordered_json id =
      nlohmann::ordered_json::parse(rule.algorithm, nullptr, /*allow_exceptions=*/false);
  object["alg"] = id.is_number_unsigned() ? id : nlohmann::ordered_json(rule.algorithm);
  if (rule.fanout > 0) object["faninout"] = rule.fanout;
  if (rule.segsize > 0) object["seg_size"] = rule.segsize;
  if (rule.max_requests > 0U) object["reqs"] = *rule.max_requests;
  return object;
}

}  // namespace

std::string classic_rules_text(const RulesFile::Collectives& collectives,
                               std::string_view comments) {
  bool limits_requests = false;
  std::string text = fmt::format("{}{} # collectives\n", comments, collectives.size());
  for (const auto& [id, all_blocks] : collectives) {
    const auto blocks = by_start(all_blocks, 1);
    text += fmt::format("\n{} # {}\n{} # communicator sizes\n", id, mpi_collective_names[id],
                        blocks.size());
    for (const auto& [ranks, block] : blocks) {
      const auto rules = by_start(block->rules, 0);
      text += fmt::format("  {} # ranks\n  {} # rules\n", ranks, rules.size());
      for (const auto& [start, rule] : rules) {
        text += classic_line(start, *rule);
        limits_requests = limits_requests || rule->max_requests;
      }
    }
  }
  return limits_requests ? "rule-file-version-2\n" + text : text;
}

std::string json_rules_text(const RulesFile::Collectives& collectives) {
  using Json = nlohmann::ordered_json;
  Json by_name = Json::object();
  for (const auto& [id, blocks] : collectives) {
    Json& list = by_name[std::string(mpi_collective_names[id])] = Json::array();
    for (const RulesFile::Block& block : blocks) {
      Json object = json_range("comm_size", block.range);
      if (block.distribution != RulesFile::Distribution::any) {
        object["comm_rank_distribution"] =
            name_of(block.distribution, RulesFile::distribution_names);
      }
      Json& rules = object["rules"] = Json::array();
      for (const RulesFile::MessageRule& rule : block.rules) rules.push_back(json_rule(rule));
      list.push_back(std::move(object));
    }
  }
  return Json{{"rule_file_version", 3}, {"module", "tuned"}, {"collectives", by_name}}.dump(2) +
         '\n';
}

}  // namespace shmsim
