// The rules file of Open MPI's coll/tuned. Its classic format is read into the form of its JSON.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "shmsim/algorithms/profiles/tuning_file.hpp"

namespace shmsim {

class RulesFile final : public TuningFile {
 public:
  /// It includes both ends.
  struct Range {
    static constexpr std::size_t unbounded = SIZE_MAX;

    bool holds(std::size_t value) const { return min <= value && value <= max; }

    std::size_t min = 0;
    std::size_t max = unbounded;
  };

  struct MessageRule {
    Range range;                  ///< Of `message_size`.
    std::string algorithm = "0";  ///< Open MPI's id or name. 0 leaves the call to the library.
    std::size_t fanout = 0;
    std::size_t segsize = 0;
    std::optional<std::size_t> max_requests;
    std::string choice;  ///< The same as a user of shmsim would type it, if shmsim has it.
    std::string origin;
  };

  enum class Distribution : std::uint8_t { any, one_per_node, single_node };
  static constexpr std::array<std::string_view, 3> distribution_names{"any", "one-per-node",
                                                                      "single-node"};

  /// The first block that suits a communicator decides, by its first rule that suits the call.
  struct Block {
    Range range;  ///< Of ranks.
    Distribution distribution = Distribution::any;
    std::vector<MessageRule> rules;
  };

  /// By the collective's id.
  using Collectives = std::map<std::size_t, std::vector<Block>>;

  /// Throws InputError for a file that Open MPI would discard, or with which a call would fail.
  RulesFile(std::string file, const Profile& profile, const Registry& registry);

  std::optional<Verdict> select(const Shape& shape) const override;

  const Collectives& collectives() const { return collectives_; }
  bool is_json() const { return is_json_; }

  static std::size_t id_of(std::string_view mpi_name);
  /// The size by which Open MPI looks a call up in the file.
  static std::size_t message_size(const Shape& shape);

 private:
  void name_choices(const Profile& profile, const Registry& registry);

  Collectives collectives_;
  bool is_json_ = false;
};

// The readers of the two formats. They append to `notes`, and throw InputError.

RulesFile::Collectives read_classic_rules(std::string_view text, std::string_view path,
                                          std::vector<std::string>& notes);
RulesFile::Collectives read_json_rules(std::string_view text, std::string_view path,
                                       std::vector<std::string>& notes);

}  // namespace shmsim
