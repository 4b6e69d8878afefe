// The lines of one shared region that are tracked individually, rather than as part of a range.
//
// A line enters the directory when a small access needs it, and takes its state from the
// surrounding range. It returns that state to the range model when a large access covers it. Each
// byte's state is therefore in exactly one model at any time.
//
// The directory also holds the region's contents. Queues use a few lines in each of very many
// pages, so a tracked line holds its own bytes, and a page gets host memory only for other data.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <span>
#include <vector>

#include <boost/container/deque.hpp>

#include "shmsim/base/mapping.hpp"
#include "shmsim/models/memory/coherence.hpp"
#include "shmsim/models/memory/range_model.hpp"

namespace shmsim {

class Directory {
 public:
  Directory(Region& region, RangeModel& range_model, const Distances& distances);

  /// Starts tracking the line that contains `offset`. Its page must already exist.
  Line& track(std::size_t offset, const Location& by);

  /// Returns the line that contains `offset`, or null if that line is not tracked.
  Line* find(std::size_t offset) const {
    const Page* page = entry_of(offset).page;
    return page != nullptr ? page->lines[offset % page_bytes / line_bytes] : nullptr;
  }

  /// Returns the contents of [begin, end), or of its longest prefix that is stored contiguously.
  std::span<std::byte> piece(std::size_t begin, std::size_t end);

  /// Returns the whole lines of [begin, end) to the range model. A line on which a rank spins stays
  /// tracked, and `visit(offset)` is called for it.
  template <class Visit>
  void untrack_range(std::size_t begin, std::size_t end, Visit visit) {
    for (std::size_t offset = next_line(begin, end); offset < end;
         offset = next_line(offset + line_bytes, end)) {
      if (find(offset)->watches != nullptr) {
        visit(offset);
      } else {
        untrack(offset);
      }
    }
  }

 private:
  static constexpr std::size_t lines_in_page = page_bytes / line_bytes;

  using Blocks = boost::container::deque_options<boost::container::block_size<32>>::type;

  struct Page {
    std::array<Line*, lines_in_page> lines{};
    /// The contents of the lines that are not tracked. Null while they are all zero.
    std::unique_ptr<std::array<std::byte, page_bytes>> bytes;
  };
  struct Entry {
    std::uint64_t tracked;  ///< A bit for each line.
    Page* page;
  };

  Entry& entry_of(std::size_t offset) const {
    return reinterpret_cast<Entry*>(table_.get())[offset / page_bytes];
  }
  std::size_t next_line(std::size_t from, std::size_t end) const {
    for (; from < end; from = round_up(from + 1, page_bytes)) {
      const std::uint64_t ahead = entry_of(from).tracked >> (from % page_bytes / line_bytes);
      if (ahead != 0) return from + std::countr_zero(ahead) * line_bytes;
    }
    return end;
  }
  Page& page_of(std::size_t offset);
  std::byte* untracked_bytes(std::size_t offset);
  void untrack(std::size_t offset);

  Mapping table_;  // An `Entry` for each page.
  Region& region_;
  RangeModel& range_model_;
  const Distances& distances_;
  // Stored in the order of first use, since later uses are likely to come in the same order.
  boost::container::deque<Page, void, Blocks> pages_;
  boost::container::deque<Line, void, Blocks> lines_;
  std::vector<Line*> unused_;
};

}  // namespace shmsim
