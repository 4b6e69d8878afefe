#include "gpu.hpp"

#include <algorithm>
#include <array>

#include <dlfcn.h>

#include "real_library.hpp"

namespace shmsim::pmpi {
namespace {

/// Extensions of Open MPI and MPICH, which not every version has.
constexpr std::array queries{"MPIX_Query_cuda_support", "MPIX_Query_rocm_support",
                             "MPIX_Query_hip_support", "MPIX_Query_ze_support"};

/// A library needs a driver to recognise a device pointer, so it has loaded one by the end of
/// MPI_Init. This also finds support that lies below MPI, in UCX or libfabric.
constexpr std::array drivers{"libcuda.so.1", "libhsa-runtime64.so.1", "libze_loader.so.1"};

bool answers_yes(const char* name) {
  auto* const query = reinterpret_cast<int (*)()>(optional_symbol(name));
  return query != nullptr && query() != 0;
}

bool is_loaded(const char* file) {
  void* handle = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

}  // namespace

bool may_get_device_pointers() {
  return std::ranges::any_of(queries, answers_yes) || std::ranges::any_of(drivers, is_loaded);
}

}  // namespace shmsim::pmpi
