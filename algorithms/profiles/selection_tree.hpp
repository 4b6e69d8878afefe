// MPICH's selection tree for the collectives that are built from messages. Its file consists of
// nested JSON objects, whose keys are conditions and whose leaves name an algorithm.
#pragma once

#include <cstdint>
#include <map>

#include "shmsim/algorithms/profiles/rules.hpp"
#include "shmsim/algorithms/profiles/tuning_file.hpp"

namespace shmsim {

class SelectionTree final : public TuningFile {
 public:
  struct Test;

  /// The first of several siblings whose test holds is entered, and never left again.
  struct Node {
    /// Without spaces. The meaning of `comm_size<` depends on its place, so it has become `<=`.
    std::string key;
    const Test* test = nullptr;  ///< Null for a leaf, and for a leaf's parameters.
    std::int64_t operand = 0;
    std::vector<Node> children;
  };

  /// `given` are the variables that the user has set. Throws InputError for a file at which MPICH
  /// would abort.
  SelectionTree(std::string file, const Profile& profile, const VariableValues& given);

  std::optional<Verdict> select(const Shape& shape) const override;
  bool yields_to(const Choice& usual) const override;

  const std::vector<Node>& root() const { return root_; }

  /// The key of a leaf. `algorithm` is the end of its name, such as `intra_binomial`.
  static std::string leaf_key(std::string collective, std::string_view algorithm);
  /// Whether MPICH's device layer runs this algorithm, which it does before it consults the tree.
  static bool belongs_to_device(const Algorithm& algorithm);
  /// The setting that keeps the device layer from taking a collective.
  static Setting device_off(Collective collective);

 private:
  void survey(const std::vector<Node>& nodes, const std::string& collective, const Profile& profile,
              std::set<std::string>& lacking);
  bool device_takes_node(const Shape& shape) const;
  const Node* leaf_for(const Shape& shape, bool is_parent, std::string& tests) const;

  std::vector<Node> root_;
  std::set<std::string> covered_;                  // The collectives that the tree mentions.
  std::map<const Node*, std::string> algorithms_;  // Of the leaves that shmsim can follow.
  std::set<Collective> without_device_;
};

}  // namespace shmsim
