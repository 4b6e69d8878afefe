#include "shmsim/algorithms/rma/armci.hpp"

#include <algorithm>
#include <bit>

namespace shmsim::rma {

void Strides::expand(Segments& segments) const {
  segments.bytes = segment_bytes;
  segments.at_origin.assign(1, 0);
  segments.at_target.assign(1, 0);
  for (const Dimension& dimension : dimensions) {
    const std::size_t inner = segments.count();
    const auto repeat = [&](std::vector<std::size_t>& offsets, std::size_t stride) {
      offsets.resize(inner * dimension.count);
      for (std::size_t copy = 1; copy < dimension.count; ++copy) {
        for (std::size_t index = 0; index < inner; ++index) {
          offsets[copy * inner + index] = offsets[index] + copy * stride;
        }
      }
    };
    repeat(segments.at_origin, dimension.at_origin);
    repeat(segments.at_target, dimension.at_target);
  }
}

Armci::Armci(Comm& comm, std::size_t bytes, Content content, std::optional<Path> path)
    : endpoint_(comm.endpoint()),
      policy_(comm.library().one_sided()),
      settings_(comm.library().armci()) {
  const Hints hints{path, settings_.use_alloc_shm};
  window_ = settings_.use_win_allocate
                ? Window::allocate(comm, bytes, content, hints)
                : Window::create(comm, private_memory_.emplace(endpoint_, bytes, content), hints);
  if (settings_.debug_alloc) {
    endpoint_.copy(window_->memory().data(), std::vector<std::byte>(bytes));
    comm.barrier();
  }
  window_->lock_all(Window::LockCheck::unchecked);
}

void Armci::contiguous(const Operation& transfer) {
  issue(transfer);
  flush(transfer);
}

void Armci::strided(const Operation& transfer, const Strides& strides) {
  strides.expand(expanded_);
  if (settings_.strided_method == StridedMethod::iov) {
    charge_segments(static_cast<double>(expanded_.count()));
    return vector(transfer, expanded_);
  }
  last_method_ = IovMethod::direct;
  found_overlap_ = false;
  by_datatypes(transfer, expanded_);
}

void Armci::vector(const Operation& transfer, const Segments& segments) {
  found_overlap_ = settings_.iov_checks && overlap(transfer, segments);
  last_method_ = found_overlap_ ? IovMethod::conservative : settings_.iov_method;
  if (last_method_ == IovMethod::conservative) return in_batches(transfer, segments, 1);
  if (last_method_ == IovMethod::batched) {
    return in_batches(transfer, segments, settings_.batched_limit);
  }
  // Unlike a subarray, an indexed type lists every segment.
  last_method_ = IovMethod::direct;
  charge_segments(2 * static_cast<double>(segments.count()));
  by_datatypes(transfer, segments);
}

/// Whether any of the segments that the transfer writes to overlap.
bool Armci::overlap(const Operation& transfer, const Segments& segments) {
  std::vector<std::size_t> starts =
      transfer.kind == Operation::Kind::get ? segments.at_origin : segments.at_target;
  charge_segments(static_cast<double>(starts.size() * std::bit_width(starts.size())));
  std::ranges::sort(starts);
  return std::ranges::adjacent_find(starts, [&](std::size_t first, std::size_t second) {
           return second - first < segments.bytes;
         }) != starts.end();
}

// A datatype for each end is made, committed and freed on every call.
void Armci::by_datatypes(Operation transfer, const Segments& segments) {
  endpoint_.transport().charge({2 * policy_.datatype.count});
  transfer.segments = &segments;
  contiguous(transfer);
}

void Armci::in_batches(Operation transfer, const Segments& segments, std::size_t limit) {
  transfer.segments = &segments;
  std::size_t unflushed = 0;
  transfer.for_each_segment([&](const Operation& segment) {
    issue(segment);
    if (++unflushed != limit) return;
    flush(transfer);
    unflushed = 0;
  });
  if (unflushed > 0) flush(transfer);
}

void Armci::issue(Operation transfer) {
  if (settings_.rma_atomicity && transfer.kind != Operation::Kind::accumulate) {
    transfer.update = transfer.kind == Operation::Kind::put ? Update::replace : Update::no_op;
    transfer.kind = Operation::Kind::accumulate;
  }
  window_->issue(transfer);
}

void Armci::flush(const Operation& transfer) {
  if (transfer.kind == Operation::Kind::get) {
    window_->flush(transfer.target.rank);
  } else {
    window_->flush_local(transfer.target.rank);
  }
}

void Armci::charge_segments(double count) {
  endpoint_.transport().charge({count * policy_.segment.count});
}

}  // namespace shmsim::rma
