// A ring of records of any length, between one sender and one receiver.
//
// Each record starts with a flag. That word may hold old payload, so the sender clears the next
// record's flag before it sets this record's. A position counts all bytes since the ring's first
// use, and does not wrap.
#pragma once

#include "shmsim/algorithms/queues/queue.hpp"

namespace shmsim {

class RecordRing {
 public:
  static constexpr std::uint64_t empty = 0;

  RecordRing(std::size_t ring_bytes, std::size_t header_bytes, std::size_t alignment)
      : capacity_(ring_bytes / alignment * alignment),
        header_bytes_(header_bytes),
        alignment_(alignment) {}

  /// Limits a record to half the ring, so that it fits in an empty ring at any position.
  std::size_t max_payload() const {
    return capacity_ / 2 / alignment_ * alignment_ - alignment_ - header_bytes_;
  }

  std::byte* at(std::byte* ring, std::uint64_t position) const {
    return ring + position % capacity_;
  }

  struct Record {
    std::uint64_t begin;
    std::uint64_t end;
  };

  /// Places the next record at `position`, or at the start of the ring if it would not fit there.
  Record place(std::uint64_t position, std::size_t payload_bytes) const {
    const std::size_t bytes = round_up(header_bytes_ + payload_bytes, alignment_);
    if (position % capacity_ + bytes >= capacity_) position = round_up(position, capacity_);
    return {position, position + bytes};
  }

  /// The position that the receiver must reach before the record may be written.
  std::uint64_t freed_for(const Record& record) const {
    return freed_by(record.end + sizeof(Word), capacity_);
  }

  /// Makes a written record visible, and advances `sent` past it.
  template <Transport T>
  void publish(T& transport, std::byte* ring, std::uint64_t& sent, const Record& record) const {
    transport.store(word_at(at(ring, record.end)), empty, relaxed);
    transport.store(word_at(at(ring, sent)), record.begin == sent ? here : at_start, release);
    sent = record.end;
  }

  /// The record that `flag` announces at `position`.
  std::byte* announced(std::byte* ring, std::uint64_t position, std::uint64_t flag) const {
    return flag == at_start ? ring : at(ring, position);
  }

 private:
  static constexpr std::uint64_t here = 1;
  static constexpr std::uint64_t at_start = 2;

  std::size_t capacity_;
  std::size_t header_bytes_;
  std::size_t alignment_;
};

}  // namespace shmsim
