// What both preloaded libraries need in order to stand in for MPI's functions.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <tuple>

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <mpi.h>

namespace shmsim::pmpi {

#ifdef OPEN_MPI
inline constexpr bool is_open_mpi = true;
#else
inline constexpr bool is_open_mpi = false;
#endif

template <class... Parameters>
std::tuple<Parameters...> parameters_of(int (*)(Parameters...));

[[noreturn]] inline void abort_job(const char* reason) {
  std::fprintf(stderr, "shmsim: %s\n", reason);
  PMPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

/// Before any handle is used: those of the two libraries are not even of one size.
inline void refuse_other_mpi() {
  constexpr int longest_of_both = 8192;
  std::array<char, longest_of_both> version{};
  int length = 0;
  PMPI_Get_library_version(version.data(), &length);
  if (std::string_view(version.data()).starts_with("Open MPI") == is_open_mpi) return;
  std::fprintf(stderr, "shmsim: the library for %s was preloaded into a program of another MPI\n",
               is_open_mpi ? "Open MPI" : "MPICH");
  std::exit(2);
}

/// Starts MPI, and then calls `begin`.
int initialize(void (*begin)(), auto real, auto... arguments) try {
  refuse_other_mpi();
  const int result = real(arguments...);
  if (result == MPI_SUCCESS) begin();
  return result;
} catch (const std::exception& error) {
  abort_job(error.what());
}

/// What a getter of MPI's puts in its last argument.
template <class Value = int>
Value ask(auto getter, auto... arguments) {
  Value value{};
  getter(arguments..., &value);
  return value;
}

auto last_of(auto... arguments) {
  return std::get<sizeof...(arguments) - 1>(std::tie(arguments...));
}

inline std::size_t bytes_in(int count, MPI_Datatype type) {
  return count == 0 ? 0 : count * ask<MPI_Count>(PMPI_Type_size_x, type);
}

}  // namespace shmsim::pmpi

#define SHMSIM_PARAMETER(z, index, function) \
  std::tuple_element_t<index, decltype(shmsim::pmpi::parameters_of(function))> argument##index

/// Begins the definition of `MPI_name`, with the parameters that this MPI declares for it.
#define SHMSIM_DEFINE(name, arity) \
  extern "C" int MPI_##name(BOOST_PP_ENUM(arity, SHMSIM_PARAMETER, PMPI_##name))
#define SHMSIM_ARGUMENTS(arity) BOOST_PP_ENUM_PARAMS(arity, argument)

#define SHMSIM_AFTER_INIT(begin)                                     \
  SHMSIM_DEFINE(Init, 2) {                                           \
    return initialize(begin, PMPI_Init, SHMSIM_ARGUMENTS(2));        \
  }                                                                  \
  SHMSIM_DEFINE(Init_thread, 4) {                                    \
    return initialize(begin, PMPI_Init_thread, SHMSIM_ARGUMENTS(4)); \
  }
