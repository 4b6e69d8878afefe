// Puts the members of a new communicator in MPI's order, and counts what that takes.
#pragma once

#include <cstdint>
#include <span>

#include "shmsim/algorithms/communicators/creation.hpp"

namespace shmsim {

/// Ordered by key, and then by rank in the parent.
struct Applicant {
  int key;
  int rank;
};

/// `applicants` come in rank order. Returns the comparisons made; a radix sort makes none, and
/// counts each look at an applicant or a bucket as one.
std::uint64_t sort_applicants(std::span<Applicant> applicants, Sort sort);

}  // namespace shmsim
