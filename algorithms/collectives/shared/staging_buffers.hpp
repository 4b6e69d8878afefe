// Shared memory in which each rank posts data for others to read.
//
// All ranks count the same steps, and any rank may post at each step. A post has a flag that holds
// its step number. A small payload lies in the flag's line, and a larger one in a buffer. Only the
// owner writes a flag or a buffer. Both are reused round-robin, once their previous readers are
// known to have finished.
//
// A flag also holds a checksum of the call's length. A reader thus notices that the ranks disagree
// on it, without touching another line.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "shmsim/algorithms/collectives/shared/shared_plan.hpp"
#include "shmsim/algorithms/transport.hpp"

namespace shmsim {

using Step = std::uint64_t;

template <Transport T>
class StagingBuffers {
 public:
  /// The ranks that will read a post. The list must outlive this object.
  using Readers = std::span<const int>;

  static constexpr std::size_t beside_flag = line_bytes - sizeof(Word);
  static constexpr std::size_t least_buffers = 4;

  /// `buffers` is a power of two, up to the number of flags.
  StagingBuffers(const Team<T>& team, std::size_t buffer_bytes, std::string_view label,
                 std::size_t inline_bytes = beside_flag, std::size_t buffers = least_buffers)
      : team_(team),
        buffer_stride_(round_up(buffer_bytes, padded_word_bytes) + padded_word_bytes),
        inline_bytes_(inline_bytes),
        last_buffer_(buffers - 1),
        parts_(team.allocate_parts(buffers_at + buffers * buffer_stride_, label)),
        ranks_(team.size),
        finished_(team.size) {
    std::iota(ranks_.begin(), ranks_.end(), 0);
  }

  Readers everyone() const { return ranks_; }
  Readers only(int rank) const { return everyone().subspan(rank, 1); }

  /// `call_bytes` is a length of the whole call that MPI requires to be the same on all ranks.
  Step next_step(std::size_t call_bytes) {
    if (call_bytes != call_bytes_) [[unlikely]] {
      call_bytes_ = call_bytes;
      checksum_ = call_bytes % checksums;
    }
    return ++step_;
  }

  /// Waits until this rank's post can be written, and returns the address for its payload.
  std::byte* claim(Step step, std::size_t bytes, Readers readers) {
    reuse(flag_uses_[step % flags], {step, readers});
    if (bytes > inline_bytes_) reuse(buffer_uses_[step & last_buffer_], {step, readers});
    return payload(team_.rank, step, bytes);
  }

  void publish(Step step) {
    team_.transport.store(flag(team_.rank, step), step * checksums + checksum_, release);
  }

  void post(Step step, ConstBytes data, Readers readers) {
    team_.copy(claim(step, data.size(), readers), data);
    publish(step);
  }

  ConstBytes await(int owner, Step step, std::size_t bytes) const {
    check_length(team_.wait_for(flag(owner, step), step * checksums), step);
    return {payload(owner, step, bytes), bytes};
  }

  /// Waits for a post that says where the owner's private buffers are.
  template <class Address = RemoteAddress>
  Address await_address(int owner, Step step) const {
    return read<Address>(team_.transport, await(owner, step, sizeof(Address)).data());
  }

  /// Calls `visit(owner, payload)` for each of `owners` in order, this rank excepted.
  template <class Visit>
  void await_each(Readers owners, Step step, std::size_t bytes, Visit visit) const {
    team_.template wait_for_each<overlap>(
        owners, team_.rank, step * checksums, [&](int owner) { return flag(owner, step); },
        [&](int owner, std::uint64_t posted) {
          check_length(posted, step);
          visit(owner, ConstBytes{payload(owner, step, bytes), bytes});
        });
  }

  std::byte* payload(int owner, Step step, std::size_t bytes) const {
    if (bytes <= inline_bytes_) return flag_line(owner, step) + sizeof(Word);
    return parts_[owner] + buffers_at + (step & last_buffer_) * buffer_stride_;
  }

  /// Announces that this rank has finished reading all posts up to and including `step`.
  void finish(Step step) { team_.transport.store(progress(team_.rank), step, release); }

  void await_finished(Readers ranks, Step step) {
    const auto known = [&](int rank) { return rank == team_.rank || finished_[rank] >= step; };
    if (step <= all_finished_ || std::ranges::all_of(ranks, known)) return;
    team_.template wait_for_each<overlap>(
        ranks, team_.rank, step, [&](int rank) { return progress(rank); },
        [&](int rank, Step reached) { finished_[rank] = reached; });
  }

  /// A rank's private buffers are in use until all others have finished.
  void finish_together(Step step) {
    finish(step);
    await_finished(everyone(), step);
  }

  /// Records that all ranks have begun `step`, and so have finished the earlier steps. An algorithm
  /// that calls this at least every third step does not need to call `finish`.
  void all_have_begun(Step step) { all_finished_ = step - 1; }

 private:
  static constexpr std::size_t flags = 16;
  static constexpr std::size_t flags_at = padded_word_bytes;
  static constexpr std::size_t buffers_at = flags_at + flags * padded_word_bytes;
  /// The prefetch depth: about the number of cache misses that a core keeps in flight.
  static constexpr int overlap = 12;
  /// The checksum's modulus. It is prime, so lengths that differ by a power of two have different
  /// checksums. It leaves 52 bits for the step.
  static constexpr std::uint64_t checksums = 4093;

  struct Use {
    Step step = 0;
    Readers readers;
  };

  Word* progress(int rank) const { return word_at(parts_[rank]); }
  std::byte* flag_line(int rank, Step step) const {
    return parts_[rank] + flags_at + step % flags * padded_word_bytes;
  }
  Word* flag(int rank, Step step) const { return word_at(flag_line(rank, step)); }

  void check_length(std::uint64_t posted, Step step) const {
    if (posted != step * checksums + checksum_) [[unlikely]] {
      refuse_length();
    }
  }
  [[noreturn, gnu::noinline]] static void refuse_length() {
    throw LengthError("the ranks of a collective gave different lengths");
  }

  void reuse(Use& last, const Use& next) {
    await_finished(last.readers, last.step);
    last = next;
  }

  Team<T> team_;
  std::size_t buffer_stride_;
  std::size_t inline_bytes_;
  std::size_t last_buffer_;
  SharedParts<T> parts_;
  std::vector<int> ranks_;
  Step step_ = 0;
  std::size_t call_bytes_ = 0;
  std::uint64_t checksum_ = 0;
  std::array<Use, flags> flag_uses_;
  std::array<Use, flags> buffer_uses_;
  std::vector<Step> finished_;
  Step all_finished_ = 0;
};

}  // namespace shmsim
