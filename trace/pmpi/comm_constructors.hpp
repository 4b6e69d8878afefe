// The MPI functions that create a communicator from a parent, which is their first argument.
#pragma once

/// Calls `each(name, arity, result, creation)`. `result` is the position of the new communicator
/// among the arguments, and `creation` is the kind of creation that a recording stores.
// clang-format off
#define SHMSIM_FOR_EACH_COMM_CONSTRUCTOR(each)    \
  each(Comm_split, 4, 3, split)                   \
  each(Comm_split_type, 5, 4, split)              \
  each(Cart_sub, 3, 2, split)                     \
  each(Intercomm_merge, 3, 2, split)              \
  each(Comm_dup, 2, 1, dup)                       \
  each(Comm_dup_with_info, 3, 2, dup)             \
  each(Comm_idup, 3, 1, idup)                     \
  each(Comm_idup_with_info, 4, 2, idup)           \
  each(Comm_create, 3, 2, create)                 \
  each(Cart_create, 6, 5, create)                 \
  each(Graph_create, 6, 5, create)                \
  each(Dist_graph_create, 9, 8, create)           \
  each(Dist_graph_create_adjacent, 10, 9, create) \
  each(Comm_create_group, 4, 3, create_group)
// clang-format on
