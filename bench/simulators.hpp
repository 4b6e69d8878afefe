// Whole-process time on one core, for the same messages in the same order, by us and by SMPI.
#pragma once

#include <string_view>

#include "command.hpp"

namespace shmsim::bench {

/// An algorithm that both sides have.
struct Twin {
  std::string_view op;
  std::string_view ours;
  std::string_view smpi;
  bool all_pairs = false;  ///< It sends about P² messages, rather than P log P.
};

/// Also the one that separates the calls of the others.
inline constexpr Twin barrier{"barrier", "bruck", "ompi_bruck"};
inline constexpr Twin bcast{"bcast", "binomial", "binomial_tree"};
inline constexpr Twin allreduce{"allreduce", "recursive_doubling", "rdb"};

struct Point {
  Twin twin;
  int ranks;
  std::size_t bytes;
  int iterations;
};

// `where` holds the arguments that say what the point runs on.

double time_ours(const Point& point, const Command& where);
double time_smpi(const Point& point, int warm_up, const Command& where);

}  // namespace shmsim::bench
