// A send or receive buffer, beside a copy of what it must hold after the call.
#pragma once

#include <deque>
#include <optional>

#include "bindings.hpp"
#include "datatypes.hpp"
#include "operations.hpp"

namespace random_calls {

/// How a call places blocks: one after another, by displacements (the v forms), or by
/// displacements in bytes and a type for each (MPI_Alltoallw).
enum class Layout { consecutive, displaced, typed };

struct BufferPlan {
  const Element& element;
  std::vector<int> lengths;  // Of each block, in elements.
  Layout layout = Layout::consecutive;
  int granule = 1;               // It divides every length.
  std::optional<Random> types;   // Without it, the type is the predefined one.
  std::optional<int> type_size;  // In elements. Without it, each type draws one.
  TypeLimits limits;
  bool bottom = false;
};

class Buffer {
 public:
  Buffer(const BufferPlan& plan, Random random);

  const BufferArguments& arguments() const { return arguments_; }

  /// Before the call, the block holds these values.
  void fill(int block, const Values& values);
  /// After the call, the block starts with `length` elements of these values, from `first` on.
  void expect(int block, const Values& values, int first, int length);
  void expect(int block, const Values& values) { expect(block, values, 0, blocks_[block].length); }
  /// The call may leave anything in the block's elements from `first` on.
  void leave_undefined(int block, int first) { blocks_[block].defined = first; }

  /// What is wrong with the buffer after the call, if anything.
  std::optional<std::string> check();

 private:
  struct Block {
    const TypeMap* map;
    int length;
    int defined = length;
    std::ptrdiff_t start = 0;  // In elements from the beginning of the memory.
  };

  std::ptrdiff_t place_blocks(Layout layout, Random& random);
  std::size_t byte_of(const Block& block, int index) const;
  void store(std::vector<std::byte>& memory, int block, const Values& values, int first,
             int length);

  const Element& element_;
  std::deque<Datatype> types_;
  std::vector<Block> blocks_;
  std::vector<std::byte> actual_;
  std::vector<std::byte> expected_;
  std::ptrdiff_t origin_ = 0;  // The element at the address that MPI is given.
  BufferArguments arguments_;
};

}  // namespace random_calls
