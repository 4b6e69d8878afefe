// Calls that communicate in ways that a recording cannot describe. They are timed and counted.
//
// The wrappers never read the arguments, so they need no prototypes, and can cover functions that
// the build's MPI lacks. Every MPI argument is an integer or a pointer, which Linux's 64-bit ABIs
// pass in one word. The wrappers forward more words than any of these functions takes.
#include "recorder.hpp"

namespace shmsim::pmpi {
namespace {

#define WORDS BOOST_PP_ENUM_PARAMS(12, std::uintptr_t word)
#define ARGUMENTS BOOST_PP_ENUM_PARAMS(12, word)

[[gnu::noinline]] int count_call(std::uint32_t function, void* real, WORDS) {
  const auto only_count = [](Recorder& recorder, auto timed, auto... words) {
    recorder.event().unrecorded = true;
    return call_composite(timed, words...);
  };
  return intercept(function, only_count, reinterpret_cast<int (*)(WORDS)>(real), ARGUMENTS);
}

}  // namespace

#define ENTRY(name, number)       \
  SHMSIM_ENTRY_POINTS(            \
      name, (WORDS), (ARGUMENTS), \
      count_call(number, SHMSIM_REAL_SYMBOL(void*, real_function("P" #name)), ARGUMENTS))

#define COUNT(name)                                                     \
  const std::uint32_t number_of_##name = Recorder::add_function(#name); \
  ENTRY(name, number_of_##name)

// A program may test whether a large-count function exists, so define none that MPI lacks.
#if MPI_VERSION >= 4
#define COUNT_WITH_LARGE(name) COUNT(name) ENTRY(name##_c, number_of_##name)
#else
#define COUNT_WITH_LARGE COUNT
#endif

// clang-format off

// Partitioned messages, and other waits for a request or a buffer.
COUNT(MPI_Psend_init) COUNT(MPI_Precv_init) COUNT(MPI_Pready) COUNT(MPI_Pready_list)
COUNT(MPI_Pready_range) COUNT(MPI_Parrived) COUNT(MPI_Grequest_start)
COUNT(MPI_Request_get_status_all) COUNT(MPI_Request_get_status_any)
COUNT(MPI_Request_get_status_some) COUNT(MPI_Buffer_flush) COUNT(MPI_Buffer_iflush)
COUNT(MPI_Comm_flush_buffer) COUNT(MPI_Comm_iflush_buffer) COUNT(MPI_Session_flush_buffer)
COUNT(MPI_Session_iflush_buffer)
COUNT_WITH_LARGE(MPI_Buffer_detach) COUNT(MPI_Comm_detach_buffer)
COUNT(MPI_Session_detach_buffer)

// Dynamic processes, sessions and fault tolerance.
COUNT(MPI_Intercomm_create_from_groups) COUNT(MPI_Comm_accept)
COUNT(MPI_Comm_connect) COUNT(MPI_Comm_join) COUNT(MPI_Comm_spawn) COUNT(MPI_Comm_spawn_multiple)
COUNT(MPI_Publish_name) COUNT(MPI_Unpublish_name) COUNT(MPI_Lookup_name) COUNT(MPI_Session_init)
COUNT(MPI_Session_finalize) COUNT(MPI_Comm_create_from_group) COUNT(MPIX_Comm_agree)
COUNT(MPIX_Comm_iagree) COUNT(MPIX_Comm_revoke) COUNT(MPIX_Comm_shrink)

// Dynamic windows, and the synchronisation of a window's public and private copies.
COUNT(MPI_Win_create_dynamic) COUNT(MPI_Win_sync)

// Files.
COUNT(MPI_File_open) COUNT(MPI_File_close) COUNT(MPI_File_delete) COUNT(MPI_File_preallocate)
COUNT(MPI_File_sync) COUNT(MPI_File_seek_shared) COUNT(MPI_File_get_position_shared)
COUNT(MPI_File_get_size) COUNT(MPI_File_set_atomicity) COUNT(MPI_File_set_info)
COUNT(MPI_File_set_size) COUNT(MPI_File_set_view) COUNT(MPI_File_read_all_end)
COUNT(MPI_File_read_at_all_end) COUNT(MPI_File_read_ordered_end) COUNT(MPI_File_write_all_end)
COUNT(MPI_File_write_at_all_end) COUNT(MPI_File_write_ordered_end) COUNT_WITH_LARGE(MPI_File_read)
COUNT_WITH_LARGE(MPI_File_read_all) COUNT_WITH_LARGE(MPI_File_read_all_begin)
COUNT_WITH_LARGE(MPI_File_read_at) COUNT_WITH_LARGE(MPI_File_read_at_all)
COUNT_WITH_LARGE(MPI_File_read_at_all_begin) COUNT_WITH_LARGE(MPI_File_read_ordered)
COUNT_WITH_LARGE(MPI_File_read_ordered_begin) COUNT_WITH_LARGE(MPI_File_read_shared)
COUNT_WITH_LARGE(MPI_File_write) COUNT_WITH_LARGE(MPI_File_write_all)
COUNT_WITH_LARGE(MPI_File_write_all_begin) COUNT_WITH_LARGE(MPI_File_write_at)
COUNT_WITH_LARGE(MPI_File_write_at_all) COUNT_WITH_LARGE(MPI_File_write_at_all_begin)
COUNT_WITH_LARGE(MPI_File_write_ordered) COUNT_WITH_LARGE(MPI_File_write_ordered_begin)
COUNT_WITH_LARGE(MPI_File_write_shared) COUNT_WITH_LARGE(MPI_File_iread)
COUNT_WITH_LARGE(MPI_File_iread_all) COUNT_WITH_LARGE(MPI_File_iread_at)
COUNT_WITH_LARGE(MPI_File_iread_at_all) COUNT_WITH_LARGE(MPI_File_iread_shared)
COUNT_WITH_LARGE(MPI_File_iwrite) COUNT_WITH_LARGE(MPI_File_iwrite_all)
COUNT_WITH_LARGE(MPI_File_iwrite_at) COUNT_WITH_LARGE(MPI_File_iwrite_at_all)
COUNT_WITH_LARGE(MPI_File_iwrite_shared)

#ifndef OPEN_MPI
// MPICH's streams and thread communicators.
COUNT(MPIX_Stream_comm_create) COUNT(MPIX_Stream_comm_create_multiplex) COUNT(MPIX_Threadcomm_init)
COUNT(MPIX_Wait_enqueue) COUNT(MPIX_Waitall_enqueue) COUNT_WITH_LARGE(MPIX_Stream_send)
COUNT_WITH_LARGE(MPIX_Stream_isend) COUNT_WITH_LARGE(MPIX_Stream_recv)
COUNT_WITH_LARGE(MPIX_Stream_irecv) COUNT_WITH_LARGE(MPIX_Send_enqueue)
COUNT_WITH_LARGE(MPIX_Isend_enqueue) COUNT_WITH_LARGE(MPIX_Recv_enqueue)
COUNT_WITH_LARGE(MPIX_Irecv_enqueue) COUNT_WITH_LARGE(MPIX_Allreduce_enqueue)
#endif
// clang-format on

}  // namespace shmsim::pmpi
