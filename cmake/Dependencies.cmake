# What the library always needs. Both this build and a project that finds the installed package read it.
include(${CMAKE_CURRENT_LIST_DIR}/Required.cmake)
find_package(Threads REQUIRED)

find_package(Boost 1.74 QUIET CONFIG COMPONENTS context)
shmsim_required("Boost 1.74, with Context" Boost_FOUND "libboost-dev libboost-context-dev" boost-devel)

find_package(PkgConfig QUIET)
shmsim_required("pkg-config" PKG_CONFIG_FOUND pkgconf pkgconf-pkg-config)
pkg_check_modules(hwloc QUIET IMPORTED_TARGET hwloc>=2.4)
shmsim_required("hwloc 2.4" hwloc_FOUND libhwloc-dev hwloc-devel)

# Only fmt's headers are used. base/fmt_implementation.cpp takes the place of its library.
find_path(FMT_INCLUDE_DIR fmt/std.h) # This header came with fmt 9.
shmsim_required("fmt 9" FMT_INCLUDE_DIR libfmt-dev fmt-devel)
if(NOT TARGET shmsim::fmt)
  add_library(shmsim::fmt INTERFACE IMPORTED)
  target_include_directories(shmsim::fmt INTERFACE ${FMT_INCLUDE_DIR})
  # Plugins call fmt's functions in the program, so those must never be hidden.
  target_compile_definitions(shmsim::fmt INTERFACE FMT_SHARED)
  # Without this, <fmt/core.h> of fmt 12.2 lacks fmt::format.
  target_compile_definitions(shmsim::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
