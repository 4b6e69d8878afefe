// Reads versions 1 and 2 of Open MPI's rules file: a stream of numbers, in which each list follows
// its length.
#include <cstdlib>
#include <utility>

#include <fmt/ranges.h>

#include "shmsim/algorithms/profiles/rules_file.hpp"
#include "shmsim/base/errors.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/text_lines.hpp"

namespace shmsim {
namespace {

/// Open MPI reads numbers as C spells them, and skips every other character.
std::vector<std::int64_t> numbers_in(const std::string& word) {
  std::vector<std::int64_t> numbers;
  for (const char* at = word.c_str(); *at != '\0';) {
    char* end = nullptr;
    const std::int64_t number = std::strtoll(at, &end, 0);
    if (end != at) numbers.push_back(number);
    at = end != at ? end : at + 1;
  }
  return numbers;
}

/// Turns the start of each item into its range. Open MPI takes the item before the first one that
/// starts above the value, or else the very first. Items that it never takes are dropped.
template <class Item>
void close_ranges(std::vector<Item>& items) {
  std::vector<Item> reached;
  std::size_t from = 0;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const bool is_last = index + 1 == items.size();
    const std::size_t next = is_last ? RulesFile::Range::unbounded : items[index + 1].range.min;
    // Below the start of the first item, the search ends at once.
    const std::size_t end = index == 0 ? std::max(next, items[0].range.min) : next;
    if (end <= from) continue;
    items[index].range = {from, is_last ? end : end - 1};
    reached.push_back(std::move(items[index]));
    from = end;
  }
  items = std::move(reached);
}

class ClassicReader {
 public:
  ClassicReader(std::string_view text, std::string_view path, std::vector<std::string>& notes)
      : path_(path), notes_(notes) {
    constexpr std::string_view version_mark = "rule-file-version-";
    int line = 0;
    for (TextLines lines(text, path); lines.next();) {
      ++line;
      const std::string content = normalise_spaces(split(lines.line(), '#').front());
      for (const std::string_view word : words_of(content)) {
        if (!word.starts_with(version_mark)) {
          scan(std::string(word), line);
        } else if (text.starts_with(version_mark) && line == 1) {
          version_ = blaming(lines.origin(),
                             [&] { return parse_integer(word.substr(version_mark.size()), 1, 2); });
        } else {
          refuse(line, "the version must be at the very start");
        }
      }
    }
  }

  RulesFile::Collectives read() {
    RulesFile::Collectives collectives;
    const std::size_t ids = mpi_collective_names.size();
    for (std::size_t left = next("the number of collectives", ids); left > 0; --left) {
      const std::size_t id = next("the id of a collective", ids - 1);
      if (collectives.contains(id)) {
        note(line_,
             fmt::format("these rules for {} replace the earlier ones", mpi_collective_names[id]));
      }
      collectives[id] = read_list("communicator sizes", &ClassicReader::read_block);
    }
    if (position_ < numbers_.size()) {
      note(numbers_[position_].line,
           "Open MPI ignores the rest, which the file's counts leave out");
    }
    if (version_ > 1) note(1, "Open MPI reads version 2 only from 4.1.8 and 5.0.7 on");
    return collectives;
  }

 private:
  struct Number {
    std::int64_t value;
    int line;
  };

  void scan(const std::string& word, int line) {
    const std::vector<std::int64_t> values = numbers_in(word);
    for (const std::int64_t value : values) numbers_.push_back({value, line});
    if (values.empty() || word == std::to_string(values.front())) return;
    if (std::exchange(has_odd_number_, true)) return;
    note(line, fmt::format("Open MPI reads '{:.40}' as {:.40}", word,
                           fmt::to_string(fmt::join(values, " "))));
  }

  template <class Item>
  std::vector<Item> read_list(std::string_view what, Item (ClassicReader::*read_item)(bool)) {
    const std::size_t count = next(fmt::format("the number of {}", what));
    const int line = line_;
    std::vector<Item> items;
    while (items.size() < count) items.push_back((this->*read_item)(items.empty()));
    if (!std::ranges::is_sorted(items, {}, [](const Item& item) { return item.range.min; })) {
      note(line, fmt::format("these {} do not ascend, and Open MPI does not sort them", what));
    }
    close_ranges(items);
    return items;
  }

  RulesFile::Block read_block(bool /*is_first*/) {
    RulesFile::Block block{{next("a communicator size")}};
    block.rules = read_list("rules", &ClassicReader::read_rule);
    return block;
  }

  RulesFile::MessageRule read_rule(bool is_first) {
    RulesFile::MessageRule rule{{next("a message size")}};
    if (is_first && rule.range.min > 0) refuse(line_, "the first rule must be for 0 bytes");
    rule.origin = fmt::format("{}:{}", path_, line_);
    rule.algorithm = std::to_string(next("an algorithm"));
    rule.fanout = next("a fan-out");
    rule.segsize = next("a segment size");
    if (version_ > 1 && position_ < numbers_.size() && numbers_[position_].line == line_) {
      rule.max_requests = next("a limit on requests");
    }
    return rule;
  }

  std::size_t next(std::string_view what, std::size_t most = RulesFile::Range::unbounded) {
    if (position_ == numbers_.size()) refuse(line_, fmt::format("the file ends before {}", what));
    const auto [value, line] = numbers_[position_++];
    line_ = line;
    if (value < 0 || std::cmp_greater(value, most)) {
      refuse(line, fmt::format("{} cannot be {}", what, value));
    }
    return value;
  }

  void note(int line, std::string_view text) {
    notes_.push_back(fmt::format("{}:{}: {}", path_, line, text));
  }

  [[noreturn]] void refuse(int line, std::string_view why) const {
    throw InputError("{}:{}: {}; Open MPI would silently ignore the whole file", path_, line, why);
  }

  std::string_view path_;
  std::vector<std::string>& notes_;
  std::int64_t version_ = 1;
  bool has_odd_number_ = false;
  std::vector<Number> numbers_;
  std::size_t position_ = 0;
  int line_ = 1;  // Of the last number that was taken.
};

}  // namespace

RulesFile::Collectives read_classic_rules(std::string_view text, std::string_view path,
                                          std::vector<std::string>& notes) {
  return ClassicReader(text, path, notes).read();
}

}  // namespace shmsim
