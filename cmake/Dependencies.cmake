# What the library always needs. Both this build and a project that finds the installed package read it.
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.4)

# Only fmt's headers are used. base/fmt_implementation.cpp takes the place of its library.
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
if(NOT TARGET shmsim::fmt)
  add_library(shmsim::fmt INTERFACE IMPORTED)
  target_include_directories(shmsim::fmt INTERFACE ${FMT_INCLUDE_DIR})
  # Plugins call fmt's functions in the program, so those must never be hidden.
  target_compile_definitions(shmsim::fmt INTERFACE FMT_SHARED)
  # Without this, <fmt/core.h> of fmt 12.2 lacks fmt::format.
  target_compile_definitions(shmsim::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
