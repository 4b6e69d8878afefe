// The lines of one shared region that are followed singly.
//
// A line enters when a small access needs it, taking its state from the range around it, and gives
// that state back when a large access covers it. So each byte has one truth at any time.
//
// Its contents go with it. Queues use a few lines of each of very many pages, and the host is
// spared a page fault and a TLB entry for each of those.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include <boost/container/deque.hpp>

#include "shmsim/models/memory/coherence.hpp"
#include "shmsim/models/memory/residency.hpp"

namespace shmsim {

class Directory {
 public:
  /// `memory` is zeroed, and holds the contents of the lines that are not followed.
  Directory(Region& region, std::byte* memory, Residency& residency, const Geography& geography);

  /// Starts to follow the line of a byte, whose page exists.
  Line& enter(std::size_t offset, const Location& by);

  /// Null unless that line is followed.
  Line* find(std::size_t offset) const {
    const Page* page = pages_[offset / page_bytes].get();
    return page != nullptr ? page->lines[offset % page_bytes / line_bytes] : nullptr;
  }

  /// The contents of [begin, end), or of as much of its start as lies in one piece.
  std::span<std::byte> piece(std::size_t begin, std::size_t end);

  /// Hands the whole lines of [begin, end) back to the range model. Those on which someone spins
  /// stay, and `visit(offset)` sees them.
  template <class Visit>
  void yield(std::size_t begin, std::size_t end, Visit visit) {
    for (std::size_t offset = next_line(begin, end); offset < end;
         offset = next_line(offset + line_bytes, end)) {
      if (find(offset)->watches != nullptr) {
        visit(offset);
      } else {
        leave(offset);
      }
    }
  }

 private:
  static constexpr std::size_t lines_in_page = page_bytes / line_bytes;

  using Blocks = boost::container::deque_options<boost::container::block_size<32>>::type;

  struct Page {
    std::uint64_t present = 0;
    std::array<Line*, lines_in_page> lines{};
  };

  std::size_t next_line(std::size_t from, std::size_t end) const;
  void leave(std::size_t offset);

  Region& region_;
  std::byte* memory_;
  bool memory_is_zero_ = true;
  Residency& residency_;
  const Geography& geography_;
  std::vector<std::unique_ptr<Page>> pages_;
  // In the order of their first use, which is likely to be that of their next.
  boost::container::deque<Line, void, Blocks> lines_;
  std::vector<Line*> unused_;
};

}  // namespace shmsim
