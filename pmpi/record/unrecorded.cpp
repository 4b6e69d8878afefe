// Calls that communicate in ways that a recording cannot describe. They are timed and counted.
#include "recorder.hpp"

namespace shmsim::pmpi {
namespace {

constexpr auto only_count = [](Recorder& recorder, auto real, auto... arguments) {
  recorder.event().unrecorded = true;
  return real(arguments...);
};

}  // namespace

#define COUNT(name, arity) SHMSIM_RECORD(name, arity, only_count)

// clang-format off
COUNT(Comm_accept, 5) COUNT(Comm_connect, 5) COUNT(Comm_join, 2) COUNT(Comm_spawn, 8)
COUNT(Comm_spawn_multiple, 9) COUNT(File_close, 1) COUNT(File_iread, 5) COUNT(File_iread_all, 5)
COUNT(File_iread_at, 6) COUNT(File_iread_at_all, 6) COUNT(File_iread_shared, 5)
COUNT(File_iwrite, 5) COUNT(File_iwrite_all, 5) COUNT(File_iwrite_at, 6)
COUNT(File_iwrite_at_all, 6) COUNT(File_iwrite_shared, 5) COUNT(File_open, 5)
COUNT(File_preallocate, 2) COUNT(File_read, 5) COUNT(File_read_all, 5) COUNT(File_read_all_begin, 4)
COUNT(File_read_all_end, 3) COUNT(File_read_at, 6) COUNT(File_read_at_all, 6)
COUNT(File_read_at_all_begin, 5) COUNT(File_read_at_all_end, 3) COUNT(File_read_ordered, 5)
COUNT(File_read_ordered_begin, 4) COUNT(File_read_ordered_end, 3) COUNT(File_read_shared, 5)
COUNT(File_seek_shared, 3) COUNT(File_set_size, 2) COUNT(File_set_view, 6) COUNT(File_sync, 1)
COUNT(File_write, 5) COUNT(File_write_all, 5) COUNT(File_write_all_begin, 4)
COUNT(File_write_all_end, 3) COUNT(File_write_at, 6) COUNT(File_write_at_all, 6)
COUNT(File_write_at_all_begin, 5) COUNT(File_write_at_all_end, 3) COUNT(File_write_ordered, 5)
COUNT(File_write_ordered_begin, 4) COUNT(File_write_ordered_end, 3) COUNT(File_write_shared, 5)
COUNT(Ineighbor_allgather, 8) COUNT(Ineighbor_allgatherv, 9) COUNT(Ineighbor_alltoall, 8)
COUNT(Ineighbor_alltoallv, 10) COUNT(Ineighbor_alltoallw, 10) COUNT(Intercomm_create, 6)
COUNT(Intercomm_merge, 3) COUNT(Neighbor_allgather, 7) COUNT(Neighbor_allgatherv, 8)
COUNT(Neighbor_alltoall, 7) COUNT(Neighbor_alltoallv, 9) COUNT(Neighbor_alltoallw, 9)
COUNT(Win_create_dynamic, 3)

#if MPI_VERSION >= 4 && defined(MPICH)
COUNT(Allgather_init, 9) COUNT(Allgatherv_init, 10) COUNT(Allreduce_init, 8) COUNT(Alltoall_init, 9)
COUNT(Alltoallv_init, 11) COUNT(Alltoallw_init, 11) COUNT(Barrier_init, 3) COUNT(Bcast_init, 7)
COUNT(Comm_create_from_group, 5) COUNT(Comm_idup_with_info, 4) COUNT(Exscan_init, 8)
COUNT(Gather_init, 10) COUNT(Gatherv_init, 11) COUNT(Intercomm_create_from_groups, 8)
COUNT(Isendrecv, 12) COUNT(Isendrecv_replace, 9) COUNT(Neighbor_allgather_init, 9)
COUNT(Neighbor_allgatherv_init, 10) COUNT(Neighbor_alltoall_init, 9)
COUNT(Neighbor_alltoallv_init, 11) COUNT(Neighbor_alltoallw_init, 11) COUNT(Precv_init, 9)
COUNT(Psend_init, 9) COUNT(Reduce_init, 9) COUNT(Reduce_scatter_block_init, 8)
COUNT(Reduce_scatter_init, 8) COUNT(Scan_init, 8) COUNT(Scatter_init, 10) COUNT(Scatterv_init, 11)

COUNT(Accumulate_c, 9) COUNT(Allgather_c, 7) COUNT(Allgather_init_c, 9) COUNT(Allgatherv_c, 8)
COUNT(Allgatherv_init_c, 10) COUNT(Allreduce_c, 6) COUNT(Allreduce_init_c, 8) COUNT(Alltoall_c, 7)
COUNT(Alltoall_init_c, 9) COUNT(Alltoallv_c, 9) COUNT(Alltoallv_init_c, 11) COUNT(Alltoallw_c, 9)
COUNT(Alltoallw_init_c, 11) COUNT(Bcast_c, 5) COUNT(Bcast_init_c, 7) COUNT(Bsend_c, 6)
COUNT(Bsend_init_c, 7) COUNT(Exscan_c, 6) COUNT(Exscan_init_c, 8) COUNT(Gather_c, 8)
COUNT(Gather_init_c, 10) COUNT(Gatherv_c, 9) COUNT(Gatherv_init_c, 11) COUNT(Get_accumulate_c, 12)
COUNT(Get_c, 8) COUNT(Iallgather_c, 8) COUNT(Iallgatherv_c, 9) COUNT(Iallreduce_c, 7)
COUNT(Ialltoall_c, 8) COUNT(Ialltoallv_c, 10) COUNT(Ialltoallw_c, 10) COUNT(Ibcast_c, 6)
COUNT(Ibsend_c, 7) COUNT(Iexscan_c, 7) COUNT(Igather_c, 9) COUNT(Igatherv_c, 10) COUNT(Imrecv_c, 5)
COUNT(Ineighbor_allgather_c, 8) COUNT(Ineighbor_allgatherv_c, 9) COUNT(Ineighbor_alltoall_c, 8)
COUNT(Ineighbor_alltoallv_c, 10) COUNT(Ineighbor_alltoallw_c, 10) COUNT(Irecv_c, 7)
COUNT(Ireduce_c, 8) COUNT(Ireduce_scatter_block_c, 7) COUNT(Ireduce_scatter_c, 7) COUNT(Irsend_c, 7)
COUNT(Iscan_c, 7) COUNT(Iscatter_c, 9) COUNT(Iscatterv_c, 10) COUNT(Isend_c, 7)
COUNT(Isendrecv_c, 12) COUNT(Isendrecv_replace_c, 9) COUNT(Issend_c, 7) COUNT(Mrecv_c, 5)
COUNT(Neighbor_allgather_c, 7) COUNT(Neighbor_allgather_init_c, 9) COUNT(Neighbor_allgatherv_c, 8)
COUNT(Neighbor_allgatherv_init_c, 10) COUNT(Neighbor_alltoall_c, 7)
COUNT(Neighbor_alltoall_init_c, 9) COUNT(Neighbor_alltoallv_c, 9)
COUNT(Neighbor_alltoallv_init_c, 11) COUNT(Neighbor_alltoallw_c, 9)
COUNT(Neighbor_alltoallw_init_c, 11) COUNT(Put_c, 8) COUNT(Raccumulate_c, 10) COUNT(Recv_c, 7)
COUNT(Recv_init_c, 7) COUNT(Reduce_c, 7) COUNT(Reduce_init_c, 9) COUNT(Reduce_scatter_block_c, 6)
COUNT(Reduce_scatter_block_init_c, 8) COUNT(Reduce_scatter_c, 6) COUNT(Reduce_scatter_init_c, 8)
COUNT(Rget_accumulate_c, 13) COUNT(Rget_c, 9) COUNT(Rput_c, 9) COUNT(Rsend_c, 6)
COUNT(Rsend_init_c, 7) COUNT(Scan_c, 6) COUNT(Scan_init_c, 8) COUNT(Scatter_c, 8)
COUNT(Scatter_init_c, 10) COUNT(Scatterv_c, 9) COUNT(Scatterv_init_c, 11) COUNT(Send_c, 6)
COUNT(Send_init_c, 7) COUNT(Sendrecv_c, 12) COUNT(Sendrecv_replace_c, 9) COUNT(Ssend_c, 6)
COUNT(Ssend_init_c, 7) COUNT(Win_allocate_c, 6) COUNT(Win_allocate_shared_c, 6)
COUNT(Win_create_c, 6)
#endif
// clang-format on

}  // namespace shmsim::pmpi
