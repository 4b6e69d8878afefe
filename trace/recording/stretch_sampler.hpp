// Samples whole stretches of computation, from the thread that makes the MPI calls.
//
// The pages must be cleared before a stretch begins, so the sampler learns which kind of stretch
// follows which. In each round it samples every kind that takes a good part of the time once. A
// sample slows its stretch, which is therefore recorded with the usual time of its kind.
#pragma once

#include <map>

#include "shmsim/trace/recording/referenced_pages.hpp"
#include "shmsim/trace/recording/sample.hpp"

namespace shmsim::recording {

class StretchSampler {
 public:
  StretchSampler(ReferencedPages& pages, Nanoseconds now) : pages_(pages), started_(now) {}

  /// Returns whether it took time.
  bool begin_stretch(Nanoseconds now, bool may_clear);
  /// Corrects the event's `compute`, and adds to `samples`. Returns whether it took time.
  bool end_stretch(Event& event, Nanoseconds now, std::vector<Sample>& samples);
  /// Completes the sample in progress.
  void finish(std::vector<Sample>& samples);

  /// The usual time of the stretch that has begun, or 0 if it is short or not known.
  Nanoseconds expected_time() const { return is_expected() ? expected_->usual : Nanoseconds{}; }
  bool has_sampled_expected() const { return is_expected() && expected_->sampled_in_round; }
  bool is_sampling() const { return phase_ != Phase::idle; }

 private:
  /// What is known about one kind of stretch.
  struct History {
    std::uint32_t function = 0;
    Nanoseconds usual{};  ///< Its time when no sample disturbs it, or 0 if that is not known yet.
    History* next = nullptr;         ///< The kind of long stretch that came next the last time.
    std::uint64_t gap = UINT64_MAX;  ///< The fewest short stretches that have come before it.
    Nanoseconds time_in_round{};
    bool sampled_in_round = false;
  };

  enum class Phase : std::uint8_t { idle, window, working_set };

  bool is_expected() const { return expected_ != nullptr && gap_ >= expected_->gap; }
  /// Whether a sample's delay can explain the event's time, if it is of that kind.
  bool could_be(const Event& event, const History& kind) const;
  /// The kind of a long stretch that a sample has disturbed, or null if none fits.
  History* recognise(const Event& event);
  bool is_wanted(const History& kind) const;
  void begin_round();
  void learn(const Event& event, bool disturbed);
  bool extend_window(Event& event);
  void end_window(Event& event);
  Nanoseconds undisturbed(Nanoseconds time, Nanoseconds usual) const;

  ReferencedPages& pages_;
  Nanoseconds started_;

  std::map<StretchKind, History> long_kinds_;
  History short_kind_;
  // The short stretches since `short_kind_.usual` was last set.
  Nanoseconds short_time_{};
  std::int64_t short_stretches_ = 0;
  History* last_ = nullptr;  // The last long stretch.
  History* expected_ = nullptr;
  std::uint64_t gap_ = 0;  // The short stretches since the last long one.

  Nanoseconds time_in_round_{};
  Nanoseconds cost_before_round_{};
  Nanoseconds next_round_ = Nanoseconds::max();

  std::uint64_t taken_ = 0;
  Phase phase_ = Phase::idle;
  ReferencedPages::Epoch epoch_ = 0;
  ReferencedPages::Epoch settled_epoch_ = 0;  // Its pages no longer delay the rank.
  bool awaits_long_ = false;                  // The sample is meant for the expected stretch.
  Sample sample_;
  Nanoseconds since_clearing_{};
  Nanoseconds window_{};
  std::int64_t stretches_in_window_ = 0;
};

}  // namespace shmsim::recording
