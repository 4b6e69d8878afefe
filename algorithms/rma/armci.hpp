// ARMCI's strided and vector transfers, implemented with ARMCI-MPI's methods.
#pragma once

#include "shmsim/algorithms/rma/window.hpp"

namespace shmsim::rma {

/// Segments of one size, repeated in each dimension. The first varies fastest.
struct Strides {
  struct Dimension {
    std::size_t count;
    std::size_t at_origin;
    std::size_t at_target;
  };
  std::size_t segment_bytes = 0;
  std::vector<Dimension> dimensions;

  /// Lists all segments in `segments`, reusing its memory.
  void expand(Segments& segments) const;
};

/// One ARMCI allocation: a window that stays locked for its whole lifetime. A transfer returns once
/// its local buffer can be reused.
class Armci {
 public:
  /// Collective.
  Armci(Comm& comm, std::size_t bytes, Content content, std::optional<Path> path);

  Window& window() const { return *window_; }

  // `transfer` is a put, a get or an accumulate, on buffers that hold all the segments.
  void contiguous(const Operation& transfer);
  void strided(const Operation& transfer, const Strides& strides);
  void vector(const Operation& transfer, const Segments& segments);

  /// Completes all transfers to `target` remotely.
  void fence(int target) { window_->flush(target); }

  /// The method of the last strided or vector transfer, and whether the overlap check forced it.
  IovMethod last_method() const { return last_method_; }
  bool found_overlap() const { return found_overlap_; }

 private:
  bool overlap(const Operation& transfer, const Segments& segments);
  void by_datatypes(Operation transfer, const Segments& segments);
  void in_batches(Operation transfer, const Segments& segments, std::size_t limit);
  void issue(Operation transfer);
  void flush(const Operation& transfer);
  void charge_segments(double count);

  Endpoint& endpoint_;
  const Policy& policy_;
  const ArmciPolicy& settings_;
  std::optional<Scratch> private_memory_;
  std::unique_ptr<Window> window_;
  Segments expanded_;
  IovMethod last_method_ = IovMethod::direct;
  bool found_overlap_ = false;
};

}  // namespace shmsim::rma
