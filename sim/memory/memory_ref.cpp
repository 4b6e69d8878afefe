#include "shmsim/sim/memory/memory_ref.hpp"

#include <vector>

namespace shmsim::sim {
namespace {

/// A contiguous view of an operand's contents, copied if necessary. A reduction needs this because
/// an element may straddle two pieces.
class Operand {
 public:
  Operand(const MemoryRef& ref, std::size_t bytes) : data_(ref.piece(0, bytes).data()) {
    if (ref.piece(0, bytes).size() == bytes) return;
    copy_.resize(bytes);
    data_ = copy_.data();
    move_data({nullptr, 0, data_}, ref, bytes);
  }

  std::byte* data() const { return data_; }
  void write_back(const MemoryRef& ref) const { move_data(ref, {nullptr, 0, data_}, copy_.size()); }

 private:
  std::byte* data_;
  std::vector<std::byte> copy_;
};

}  // namespace

void move_data(const MemoryRef& to, const MemoryRef& from, std::size_t bytes) {
  if (!to.is_real() || !from.is_real()) return;
  for (std::size_t done = 0; done < bytes;) {
    const Bytes source = from.piece(done, bytes);
    const Bytes destination = to.piece(done, done + source.size());
    std::memcpy(destination.data(), source.data(), destination.size());
    done += destination.size();
  }
}

void combine_data(const MemoryRef& to, const MemoryRef& left, const MemoryRef& right,
                  std::size_t bytes, Type type, const Reduction& reduction) {
  if (!to.is_real() || !left.is_real() || !right.is_real()) return;
  const Operand result(to, bytes);
  reduction.apply(type, result.data(), Operand(left, bytes).data(), Operand(right, bytes).data(),
                  bytes);
  result.write_back(to);
}

}  // namespace shmsim::sim
