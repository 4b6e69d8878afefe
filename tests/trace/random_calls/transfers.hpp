// Calls that move or reduce data: each draws its arguments, and checks its result.
#pragma once

#include "step.hpp"

namespace random_calls {

/// One collective, or one message. Its constructor draws the arguments and fills the buffers.
class Transfer {
 public:
  /// The ranks that take part pass the same `shared`.
  Transfer(Step& step, const Communicator& comm, Function function, Random shared);

  void start();
  /// Waits if the call is non-blocking, and checks both buffers.
  void finish();

 private:
  struct Pattern;

  void draw_root();
  void draw_size(const Element& element, int blocks);
  int uneven_length(Random random) const;

  void plan_movement(const Pattern& pattern);
  std::vector<int> partners(bool each) const;
  int block_length(const Pattern& pattern, int from, int to) const;
  Values block_values(const Pattern& pattern, const Element& element, int from, int to) const;
  void make_movement_buffers(const Pattern& pattern, const Element& element);
  void fill_outgoing_blocks(const Pattern& pattern, const Element& element, bool in_place);

  void plan_reduction();
  std::vector<int> draw_shares(int total, const std::vector<int>& group) const;
  bool fails_in_place(int bytes, const std::vector<int>& shares) const;
  Values operand_of(const Operation& operation, const std::vector<int>& group, int rank,
                    int length) const;
  Values result_of(const Operation& operation, int length) const;

  void plan_message();

  void make_buffer(std::optional<Buffer>& buffer, BufferArguments& arguments, BufferPlan plan);
  BufferPlan movement_plan(const Element& element, std::vector<int> lengths, Layout layout);
  void ignore(BufferArguments& arguments, bool in_place);
  void ignore_address(BufferArguments& arguments);

  Step& step_;
  const Communicator& comm_;
  Random shared_;
  Call call_;
  Function blocking_;  // The blocking form of the function.
  bool in_place_ = false;
  int root_ = -1;    // In MPI_COMM_WORLD.
  int length_ = 0;   // Of a block, in elements.
  int granule_ = 1;  // It divides the length of every block.
  std::optional<Buffer> send_;
  std::optional<Buffer> receive_;
};

/// Draws, makes and checks one blocking collective, unless this rank is not in the communicator.
void run_collective(Step& step, const Communicator& comm, Random shared);

Function draw_nonblocking_collective(Random shared);

}  // namespace random_calls
