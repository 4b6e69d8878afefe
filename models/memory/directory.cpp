#include "shmsim/models/memory/directory.hpp"

#include <cstring>
#include <utility>

namespace shmsim {

Directory::Directory(Region& region, RangeModel& range_model, const Distances& distances)
    : table_(allocate_zeroed(divide_up(region.bytes, page_bytes) * sizeof(Entry))),
      region_(region),
      range_model_(range_model),
      distances_(distances) {}

Directory::Page& Directory::page_of(std::size_t offset) {
  Page*& page = entry_of(offset).page;
  if (page == nullptr) page = &pages_.emplace_back();
  return *page;
}

std::byte* Directory::untracked_bytes(std::size_t offset) {
  auto& bytes = page_of(offset).bytes;
  if (!bytes) bytes = std::make_unique<std::array<std::byte, page_bytes>>();
  return bytes->data() + offset % page_bytes;
}

std::span<std::byte> Directory::piece(std::size_t begin, std::size_t end) {
  const std::size_t skipped = begin % line_bytes;
  if (Line* line = find(begin)) {
    return std::span(line->bytes).subspan(skipped, std::min(line_bytes - skipped, end - begin));
  }
  end = std::min(end, round_up(begin + 1, page_bytes));
  return {untracked_bytes(begin), std::min(next_line(begin - skipped, end), end) - begin};
}

Line& Directory::track(std::size_t offset, const Location& by) {
  Line& line = unused_.empty() ? lines_.emplace_back() : *unused_.back();
  if (!unused_.empty()) unused_.pop_back();

  Page& page = page_of(offset);
  const std::size_t index = offset % page_bytes / line_bytes;
  page.lines[index] = &line;
  entry_of(offset).tracked |= std::uint64_t{1} << index;

  if (page.bytes) std::memcpy(line.bytes.data(), &(*page.bytes)[index * line_bytes], line_bytes);
  line.index = offset / line_bytes;
  line.home = static_cast<std::int16_t>(region_.home_of(offset));
  // The range model records cores, but a line records threads.
  const auto thread_of = [&](int core) {
    return core == by.core ? by.thread : distances_.core(core).thread;
  };
  const RangeState& state = region_.states.at(offset);
  line.used = state.used;
  for (const auto& holder : state.cores) line.sharers.push_back({{}, thread_of(holder.cache)});
  if (state.writer != RangeState::nobody) {
    line.writer = static_cast<std::int16_t>(thread_of(state.writer));
  }
  return line;
}

void Directory::untrack(std::size_t offset) {
  Page& page = page_of(offset);
  const std::size_t index = offset % page_bytes / line_bytes;
  Line& line = *std::exchange(page.lines[index], nullptr);
  entry_of(offset).tracked &= ~(std::uint64_t{1} << index);

  if (page.bytes || line.bytes != decltype(line.bytes){}) {
    std::memcpy(untracked_bytes(offset), line.bytes.data(), line_bytes);
  }

  const Range range{region_, offset, offset + line_bytes};
  CopyCost paid_already;
  if (line.writer != Line::nobody) {
    range_model_.write(range, distances_.thread(line.writer), paid_already);
  }
  for (const auto& sharer : line.sharers) {
    range_model_.read(range, distances_.thread(sharer.thread), paid_already);
  }
  line = {};
  unused_.push_back(&line);
}

}  // namespace shmsim
