cmake_minimum_required(VERSION 3.25)
project(shmsim VERSION 0.1.1 LANGUAGES CXX
        DESCRIPTION "Simulates MPI inside a node, or runs the same code for real")

include(CMakeDependentOption)
option(SHMSIM_BUILD_PROGRAM "Build and install the program, besides the library" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(SHMSIM_TESTS "Build the tests" OFF SHMSIM_BUILD_PROGRAM OFF)
cmake_dependent_option(SHMSIM_BENCH "Build the comparison with SimGrid, Open MPI and MPICH" OFF
                       SHMSIM_BUILD_PROGRAM OFF)
option(SHMSIM_UNITY_BUILD "Compile each folder as one unit, which makes a full build faster" ON)
option(SHMSIM_ARCHIVE "Build for `make archive`, whose users lack this host's compiler and libraries" OFF)
option(SHMSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
               -Wno-missing-field-initializers)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
  # GCC 12 raises these four falsely inside libstdc++ and Boost. The sanitizers cover their ground.
  set(false_warnings -Wno-array-bounds -Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread)
  # This one takes the sources of a unity build for headers.
  list(APPEND false_warnings -Wno-subobject-linkage)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${false_warnings}>")
else()
  # Another project's warnings are about its own code.
  add_compile_options(-w)
  set_property(DIRECTORY PROPERTY SYSTEM TRUE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_EXTENSIONS OFF)
if(SHMSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
# Libraries outside the system's folders, such as a cluster's modules, are found where they were.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH TRUE)
set(CMAKE_BUILD_WITH_INSTALL_RPATH TRUE)

# A conda environment's compiler has a C library of its own, which the system's headers do not match.
cmake_path(SET compiler_prefix NORMALIZE ${CMAKE_CXX_COMPILER}/../..)
if(IS_DIRECTORY ${compiler_prefix}/conda-meta)
  list(APPEND CMAKE_PREFIX_PATH ${compiler_prefix})
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/BuildDependencies.cmake)

include(cmake/Optional.cmake)
pkg_check_modules(simgrid QUIET IMPORTED_TARGET simgrid>=3.32)
shmsim_optional(SimGrid simgrid_FOUND "no simulation of several nodes" libsimgrid-dev)
pkg_check_modules(otf2 QUIET IMPORTED_TARGET otf2>=3.0)
shmsim_optional(OTF2 otf2_FOUND "no `record`, and no command reads a recording" libopen-trace-format2-dev)

include(cmake/Folders.cmake)
set(shmsim_folders base algorithms models sim native scenarios trace/recording tools)
foreach(folder IN LISTS shmsim_folders)
  add_subdirectory(${folder})
endforeach()
include(cmake/Library.cmake)

if(SHMSIM_BUILD_PROGRAM)
  add_subdirectory(cli)
  add_subdirectory(trace/pmpi)
  include(cmake/Install.cmake)
endif()
if(SHMSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SHMSIM_BENCH)
  add_subdirectory(bench)
endif()

shmsim_list_what_is_off()
