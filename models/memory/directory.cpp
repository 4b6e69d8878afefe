#include "shmsim/models/memory/directory.hpp"

#include <bit>
#include <cstring>

namespace shmsim {

Directory::Directory(Region& region, std::byte* memory, RangeModel& range_model,
                     const Distances& distances)
    : region_(region),
      memory_(memory),
      range_model_(range_model),
      distances_(distances),
      pages_(divide_up(region.bytes, page_bytes)) {}

std::size_t Directory::next_line(std::size_t from, std::size_t end) const {
  for (; from < end; from = round_up(from + 1, page_bytes)) {
    const Page* page = pages_[from / page_bytes].get();
    const std::uint64_t ahead =
        page != nullptr ? page->present >> (from % page_bytes / line_bytes) : 0;
    if (ahead != 0) return from + std::countr_zero(ahead) * line_bytes;
  }
  return end;
}

std::span<std::byte> Directory::piece(std::size_t begin, std::size_t end) {
  const std::size_t skipped = begin % line_bytes;
  if (Line* line = find(begin)) {
    return std::span(line->bytes).subspan(skipped, std::min(line_bytes - skipped, end - begin));
  }
  memory_is_zero_ = false;
  return {memory_ + begin, std::min(next_line(begin - skipped, end), end) - begin};
}

Line& Directory::track(std::size_t offset, const Location& by) {
  if (unused_.empty()) unused_.push_back(&lines_.emplace_back());
  Line& line = *unused_.back();
  unused_.pop_back();

  auto& page = pages_[offset / page_bytes];
  if (!page) page = std::make_unique<Page>();
  const std::size_t index = offset % page_bytes / line_bytes;
  page->lines[index] = &line;
  page->present |= std::uint64_t{1} << index;

  if (!memory_is_zero_) {
    std::memcpy(line.bytes.data(), memory_ + offset - offset % line_bytes, line_bytes);
  }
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
  Page& page = *pages_[offset / page_bytes];
  const std::size_t index = offset % page_bytes / line_bytes;
  Line& line = *std::exchange(page.lines[index], nullptr);
  page.present &= ~(std::uint64_t{1} << index);

  memory_is_zero_ = memory_is_zero_ && line.bytes == decltype(line.bytes){};
  if (!memory_is_zero_) std::memcpy(memory_ + offset, line.bytes.data(), line_bytes);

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
