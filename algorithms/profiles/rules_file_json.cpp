// Reads the JSON form of Open MPI's rules file.
#include <fmt/format.h>

#include "shmsim/algorithms/profiles/json_text.hpp"
#include "shmsim/algorithms/profiles/rules_file.hpp"
#include "shmsim/base/text.hpp"

namespace shmsim {
namespace {

/// A JSON object whose keys are taken one by one.
class JsonFields {
 public:
  using Json = nlohmann::ordered_json;

  JsonFields(const Json& object, std::string origin) : object_(object), origin_(std::move(origin)) {
    if (!object.is_object()) throw InputError("{} must be an object", origin_);
  }

  const std::string& origin() const { return origin_; }

  const Json* find(const std::string& key) {
    taken_.insert(key);
    const auto found = object_.find(key);
    return found == object_.end() ? nullptr : &*found;
  }

  const Json& required(const std::string& key) {
    const Json* value = find(key);
    if (value == nullptr) throw InputError("{} lacks the key \"{}\"", origin_, key);
    return *value;
  }

  std::size_t number(const std::string& key, std::size_t otherwise) {
    const Json* value = find(key);
    if (value == nullptr) return otherwise;
    if (value->is_number_unsigned()) return value->get<std::size_t>();
    if (value->is_string() && lower_case(value->get<std::string>()).starts_with("inf")) {
      return RulesFile::Range::unbounded;
    }
    throw InputError(R"({}: "{}" must be a whole number or "inf")", origin_, key);
  }

  RulesFile::Range range(const std::string& name) {
    return {number(name + "_min", 0), number(name + "_max", RulesFile::Range::unbounded)};
  }

  /// A name, or a number as text.
  std::string word(const std::string& key) {
    const Json& value = required(key);
    return value.is_string() ? value.get<std::string>() : std::to_string(number(key, 0));
  }

  /// The objects of a list.
  std::vector<JsonFields> list(const std::string& key) {
    const Json& items = required(key);
    if (!items.is_array()) throw InputError("{}: \"{}\" must be a list", origin_, key);
    std::vector<JsonFields> all;
    for (const Json& item : items) {
      all.emplace_back(item, fmt::format("{}/{}/{}", origin_, key, all.size()));
    }
    return all;
  }

  void add_rest_to(std::set<std::string>& keys) const {
    for (const auto& item : object_.items()) {
      if (!taken_.contains(item.key())) keys.insert(item.key());
    }
  }

 private:
  const Json& object_;
  std::string origin_;
  std::set<std::string> taken_;
};

RulesFile::Block read_json_block(JsonFields& fields, std::set<std::string>& unknown_keys) {
  RulesFile::Block block{fields.range("comm_size")};
  if (const std::string key = "comm_rank_distribution"; fields.find(key) != nullptr) {
    const std::string word = fields.word(key);
    block.distribution = blaming(fields.origin(), [&] {
      return parse_enum<RulesFile::Distribution>(key, word, RulesFile::distribution_names);
    });
  }
  for (JsonFields& rule : fields.list("rules")) {
    block.rules.push_back({.range = rule.range("msg_size"),
                           .algorithm = rule.word("alg"),
                           .fanout = rule.number("faninout", 0),
                           .segsize = rule.number("seg_size", 0),
                           .max_requests = rule.number("reqs", 0),
                           .origin = rule.origin()});
    rule.add_rest_to(unknown_keys);
  }
  fields.add_rest_to(unknown_keys);
  return block;
}

}  // namespace

RulesFile::Collectives read_json_rules(std::string_view text, std::string_view path,
                                       std::vector<std::string>& notes) {
  const JsonFields::Json root = parse_json(text, path);
  JsonFields top(root, std::string(path));
  const JsonFields::Json& by_name = top.required("collectives");
  JsonFields lists(by_name, fmt::format("{}:/collectives", path));

  RulesFile::Collectives collectives;
  std::set<std::string> unknown_keys;
  for (const auto& item : by_name.items()) {
    auto& blocks = collectives[blaming(path, [&] { return RulesFile::id_of(item.key()); })];
    for (JsonFields& block : lists.list(item.key())) {
      blocks.push_back(read_json_block(block, unknown_keys));
    }
  }
  notes.push_back(
      fmt::format("{} is followed here, but Open MPI reads JSON only from 6.0 on", path));
  if (!unknown_keys.empty()) notes.push_back(no_bearing_note(path, unknown_keys));
  return collectives;
}

}  // namespace shmsim
