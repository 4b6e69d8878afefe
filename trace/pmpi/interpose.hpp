// How both preloaded libraries interpose on MPI's functions.
//
// Each function is defined under both its C names, MPI_name and PMPI_name. The Fortran bindings of
// Open MPI and MPICH are separate libraries, which convert handles, sentinels and array sections
// and then call one of those two names. One definition thus serves C, mpif.h, `use mpi` and `use
// mpi_f08`, and a call is intercepted on all ranks even if they use different bindings.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <tuple>

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/enum_trailing_params.hpp>

#include "real_library.hpp"

// Open MPI 5 has these functions, although it reports MPI 3. It also runs binaries that were built
// for Open MPI 4, so a build for that version must intercept them too.
#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
int PMPI_Comm_idup_with_info(MPI_Comm, MPI_Info, MPI_Comm*, MPI_Request*);
int PMPI_Isendrecv(const void*, int, MPI_Datatype, int, int, void*, int, MPI_Datatype, int, int,
                   MPI_Comm, MPI_Request*);
int PMPI_Isendrecv_replace(void*, int, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Request*);
// NOLINTEND(readability-identifier-naming)
}
#endif

namespace shmsim::pmpi {

inline constexpr bool has_large_counts = MPI_VERSION >= 4;

template <class... MachineParameters>
std::tuple<MachineParameters...> parameters_of(int (*)(MachineParameters...));

/// Calls an MPI function that returns a value through its last argument, and returns that value.
template <class Value = int>
Value ask(auto getter, auto... arguments) {
  Value value{};
  getter(arguments..., &value);
  return value;
}

auto last_of(auto... arguments) {
  return std::get<sizeof...(arguments) - 1>(std::tie(arguments...));
}

inline std::size_t bytes_in(MPI_Count count, MPI_Datatype type) {
  return count == 0 ? 0 : count * ask<MPI_Count>(REAL(Type_size_x), type);
}

/// Returns a handler for MPI_Init and MPI_Init_thread. It refuses a program of another MPI, and
/// then calls `start(real, arguments...)`. An exception ends the job.
constexpr auto initializing(auto start) {
  return [start](auto real, auto... arguments) {
    try {
      refuse_other_mpi();
      return start(real, arguments...);
    } catch (const std::exception& error) {
      abort_job(error.what());
    }
  };
}

}  // namespace shmsim::pmpi

/// Defines the symbol P`name` as `return call`, and `name` as a jump to P`name`. If a profiling
/// tool also defines `name`, the jump goes to the tool instead, which then calls P`name`.
/// `parameters` and `arguments` bring their own parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-internal-linkage)
#define SHMSIM_ENTRY_POINTS(name, parameters, arguments, call)                     \
  int shifted_##name parameters asm("P" #name);                                    \
  int unshifted_##name parameters asm(#name);                                      \
  namespace {                                                                      \
  int first_call_of_##name parameters;                                             \
  constinit std::atomic<int(*) parameters> target_of_##name{first_call_of_##name}; \
  int first_call_of_##name parameters {                                            \
    auto* const tool = reinterpret_cast<int(*) parameters>(tool_function(#name));  \
    target_of_##name = tool != nullptr ? tool : shifted_##name;                    \
    return unshifted_##name arguments;                                             \
  }                                                                                \
  }                                                                                \
  int shifted_##name parameters {                                                  \
    return call;                                                                   \
  }                                                                                \
  int unshifted_##name parameters {                                                \
    return target_of_##name.load(std::memory_order_relaxed) arguments;             \
  }
// NOLINTEND(bugprone-macro-parentheses, misc-use-internal-linkage)

#define SHMSIM_PARAMETER(z, index, function) \
  std::tuple_element_t<index, decltype(shmsim::pmpi::parameters_of(function))> argument##index

/// Defines MPI_name and PMPI_name as `handler(real, arguments...)`, with the parameters that this
/// MPI declares.
#define SHMSIM_INTERPOSE(name, arity, handler)                                                \
  SHMSIM_ENTRY_POINTS(MPI_##name, (BOOST_PP_ENUM(arity, SHMSIM_PARAMETER, PMPI_##name)),      \
                      (BOOST_PP_ENUM_PARAMS(arity, argument)), (handler)([](auto... passed) { \
                        return REAL(name)(passed...);                                         \
                      } BOOST_PP_ENUM_TRAILING_PARAMS(arity, argument)))

/// The same for a function that takes counts, and for its large-count form where MPI has one.
#if MPI_VERSION >= 4
#define SHMSIM_INTERPOSE_WITH_COUNTS(name, arity, handler) \
  SHMSIM_INTERPOSE(name, arity, handler)                   \
  SHMSIM_INTERPOSE(name##_c, arity, handler)
#else
#define SHMSIM_INTERPOSE_WITH_COUNTS SHMSIM_INTERPOSE
#endif
