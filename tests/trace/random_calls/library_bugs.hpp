// Legal calls that a library gets wrong by itself. The program avoids each only on that library.
#pragma once

#include <bit>
#include <optional>

#include "bindings.hpp"

namespace random_calls::bugs {

#ifdef OPEN_MPI
constexpr int open_mpi = OMPI_MAJOR_VERSION * 100 + OMPI_MINOR_VERSION;
#else
constexpr int open_mpi = 0;
#endif
#ifdef MPICH_NUMVERSION
constexpr int mpich = MPICH_NUMVERSION / 10000000 * 100 + MPICH_NUMVERSION / 100000 % 100;
#else
constexpr int mpich = 0;
#endif

/// MPI_MIN and MPI_MAX mistake the sign of some types. Their operands keep the top bit clear.
inline bool mistakes_sign(MPI_Datatype type, bool is_signed) {
  if (open_mpi != 0) return type == MPI_UNSIGNED_LONG || type == MPI_OFFSET;
  return mpich == 400 && !is_signed;
}

/// MPI_Allgatherv chooses its algorithm by the receive counts times the size of the send type.
/// Ranks choose differently, and hang, unless each has one size for its two types.
constexpr bool allgatherv_mixes_up_types = open_mpi != 0;

/// Bruck's MPI_Alltoall, which Open MPI 4 chooses for short blocks on many ranks, writes to the
/// receive buffer by the send type.
inline bool alltoall_needs_one_type(std::size_t ranks, int block_bytes) {
  return open_mpi / 100 == 4 && ranks >= 16 && block_bytes < 1024;
}

/// On an intercommunicator, Open MPI's v forms apply one rank's count to another's type, and
/// MPICH's gathers and scatters choose their algorithms by the count instead of the bytes.
inline bool inter_needs_one_type_size(Function function) {
  using enum Function;
  if (open_mpi != 0) return function == allgatherv || function == gatherv || function == scatterv;
  return function == gather || function == scatter || function == igather || function == iscatter;
}

/// On an intercommunicator, MPI_Reduce refuses a null send buffer from MPI_ROOT.
constexpr bool inter_reduce_checks_ignored_buffer = mpich != 0;

/// These reductions overrun a temporary buffer if the type's data do not start at offset 0.
inline bool ignores_true_lower_bound(Function function) {
  if (function == Function::allreduce) return open_mpi != 0 || mpich > 400;
  return function == Function::reduce && mpich > 400;
}

/// A reduce-scatter that does not commute sizes its temporary buffers by the type's true extent.
constexpr bool reduce_scatter_ignores_resizing = mpich != 0;

/// On an intercommunicator, MPI_Ibcast is right only if the root is rank 0 of its group.
constexpr bool inter_ibcast_needs_root_0 = mpich != 0;

/// An in-place MPI_Ialltoallv gives wrong data for long, uneven blocks. A rank with nothing to
/// exchange also fails to advance its tag, so that the next non-blocking collective hangs.
constexpr bool ialltoallv_fails_in_place = open_mpi != 0;

/// MPI_Reduce of over 2 KiB reads from the address MPI_IN_PLACE, unless the root is rank 0.
constexpr bool reduce_in_place_needs_root_0 = mpich == 400;

/// A long MPI_Reduce_scatter in place aborts if a rank's share overlaps its place in the vector.
inline bool reduce_scatter_in_place_overlaps(int bytes) {
  return mpich == 400 && bytes >= 512 * 1024;
}

/// A type with gaps cannot be unpacked from a fragment that ends inside an element. Messages of the
/// elements to which that happens are kept to one fragment.
inline std::optional<int> longest_message_with_gaps(int element_bytes) {
  if (element_bytes == 32) return 4000;
  const bool is_padded_pair = !std::has_single_bit(unsigned(element_bytes));
  if ((mpich != 0 && is_padded_pair) || (mpich == 400 && element_bytes == 16)) return 8000;
  return std::nullopt;
}

/// MPICH's ring for a long MPI_Allgatherv cuts blocks by the extent of each rank's receive type.
inline bool allgatherv_needs_one_receive_type(int total_bytes) {
  return mpich != 0 && total_bytes >= 81920;
}

/// Fortran's MPI_Alltoallw converts as many types as the local group has ranks, not the remote one.
constexpr bool fortran_alltoallw_uses_local_size = mpich != 0;

/// On a communicator of one rank, a pending receive can match a message of a collective.
constexpr bool self_messages_share_context = mpich == 400;

/// A split that leaves ranks of an intercommunicator out can make one on which every call hangs.
constexpr bool inter_split_must_keep_all = mpich == 400;

}  // namespace random_calls::bugs
