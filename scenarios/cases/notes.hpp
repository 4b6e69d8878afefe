// What the user should know about a sweep as a whole. Each thing is said once, however many cases
// it concerns.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace shmsim {

/// Joins the items, and leaves out the middle of a long list: "2, 3, ..., 24".
std::string abridged_list(const std::vector<std::string>& items);

class Notes {
 public:
  void add(const std::string& sentence) { add(sentence, "", ""); }
  /// Sentences that differ only in their subject become one, which lists the subjects.
  void add(const std::string& before, const std::string& subject, const std::string& after);

  /// In the order in which they were first added.
  const std::vector<std::string>& sentences() const { return sentences_; }

 private:
  struct Topic {
    std::size_t position = 0;
    std::vector<std::string> subjects;
  };

  std::map<std::pair<std::string, std::string>, Topic> topics_;
  std::vector<std::string> sentences_;
};

}  // namespace shmsim
