// The three forms of a collective. A non-blocking one has the arguments of the blocking one and a
// request. A persistent one has an info and a request.
#pragma once

#include <boost/preprocessor/arithmetic/inc.hpp>

#include "recorder.hpp"

namespace shmsim::pmpi {

// The count and the type of a send or receive side are each a single value, or an array by peer.

inline MPI_Count count_for(int /*peer*/, MPI_Count count) {
  return count;
}
MPI_Count count_for(int peer, const auto* counts) {
  return counts[peer];
}
inline MPI_Datatype type_for(int /*peer*/, MPI_Datatype type) {
  return type;
}
inline MPI_Datatype type_for(int peer, const MPI_Datatype* types) {
  return types[peer];
}

/// Like `after`, but marks a call on a communicator that the recording lacks as unrecorded.
template <std::size_t comm_at>
constexpr auto collective(auto describe) {
  return after([describe](Recorder& recorder, auto... arguments) {
    if (recorder.number(std::get<comm_at>(std::tie(arguments...))) != none) {
      describe(recorder, arguments...);
    } else {
      recorder.event().unrecorded = true;
    }
  });
}

}  // namespace shmsim::pmpi

/// The parameters come from the blocking form, so the build's MPI need not declare `symbol`.
#define SHMSIM_PERSISTENT_ENTRY(symbol, blocking, arity, number, handler)                       \
  SHMSIM_ENTRY_POINTS(                                                                          \
      symbol,                                                                                   \
      (BOOST_PP_ENUM(arity, SHMSIM_PARAMETER, blocking), MPI_Info info, MPI_Request * request), \
      (BOOST_PP_ENUM_PARAMS(arity, argument), info, request),                                   \
      intercept(number, handler,                                                                \
                SHMSIM_REAL_SYMBOL(decltype(&shifted_##symbol), real_function("P" #symbol)),    \
                BOOST_PP_ENUM_PARAMS(arity, argument), info, request))

// Open MPI 4 has persistent collectives as an extension.
#ifdef OPEN_MPI
#define SHMSIM_PERSISTENT_EXTENSION(name, arity, handler) \
  SHMSIM_PERSISTENT_ENTRY(MPIX_##name##_init, PMPI_##name, arity, number_of_##name##_init, handler)
#else
#define SHMSIM_PERSISTENT_EXTENSION(name, arity, handler)
#endif

#if MPI_VERSION >= 4
#define SHMSIM_PERSISTENT_WITH_COUNTS(name, arity, handler)                                     \
  SHMSIM_PERSISTENT_ENTRY(MPI_##name##_init_c, PMPI_##name##_c, arity, number_of_##name##_init, \
                          handler)
#else
#define SHMSIM_PERSISTENT_WITH_COUNTS(name, arity, handler)
#endif

/// `name` and `arity` are those of the blocking form.
#define SHMSIM_RECORD_PERSISTENT(name, arity, handler)                                             \
  const std::uint32_t number_of_##name##_init = Recorder::add_function("MPI_" #name "_init");      \
  SHMSIM_PERSISTENT_ENTRY(MPI_##name##_init, PMPI_##name, arity, number_of_##name##_init, handler) \
  SHMSIM_PERSISTENT_EXTENSION(name, arity, handler)

/// Records all three forms, with their large-count forms.
#define SHMSIM_RECORD_COLLECTIVE(name, nonblocking, arity, handler)    \
  SHMSIM_RECORD_WITH_COUNTS(name, arity, handler)                      \
  SHMSIM_RECORD_WITH_COUNTS(nonblocking, BOOST_PP_INC(arity), handler) \
  SHMSIM_RECORD_PERSISTENT(name, arity, handler)                       \
  SHMSIM_PERSISTENT_WITH_COUNTS(name, arity, handler)
