// The lines of one shared region that are followed singly.
//
// A line enters when a small access needs it, taking its state from the range around it, and gives
// that state back when a large access covers it. So each byte has one truth at any time.
#pragma once

#include <array>
#include <bit>
#include <deque>
#include <memory>
#include <vector>

#include "shmsim/models/coherence.hpp"
#include "shmsim/models/residency.hpp"

namespace shmsim {

class Directory {
 public:
  Directory(Region& region, Residency& residency, const Geography& geography);

  /// Starts to follow the line of a byte, whose page exists.
  Line& enter(std::size_t offset, const Location& by);

  /// Null unless that line is followed.
  Line* find(std::size_t offset) const {
    const Page* page = pages_[offset / page_bytes].get();
    return page != nullptr ? page->lines[offset % page_bytes / line_bytes] : nullptr;
  }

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

  struct Page {
    std::uint64_t present = 0;
    std::array<Line*, lines_in_page> lines{};
  };

  std::size_t next_line(std::size_t from, std::size_t end) const;
  void leave(std::size_t offset);

  Region& region_;
  Residency& residency_;
  const Geography& geography_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::deque<Line> lines_;
  std::vector<Line*> unused_;
};

}  // namespace shmsim
