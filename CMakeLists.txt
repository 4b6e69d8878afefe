cmake_minimum_required(VERSION 3.25)
project(shmsim VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Simulates MPI inside a node, or runs the same code for real")

option(SHMSIM_TESTS "Build the tests" OFF)
option(SHMSIM_BENCH "Build the comparison with SimGrid, Open MPI and MPICH" OFF)
option(SHMSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# GCC 12 raises these three falsely inside libstdc++ and Boost. The sanitizers cover their ground.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-restrict;-Wno-stringop-overflow>")
if(SHMSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.4)

include(cmake/Folders.cmake)
add_subdirectory(base)
add_subdirectory(algorithms)
add_subdirectory(models)
add_subdirectory(sim)
add_subdirectory(native)
add_subdirectory(recording)
add_subdirectory(scenarios)
add_subdirectory(cli)
add_subdirectory(pmpi)
include(cmake/Plugins.cmake)

# These also go into the libraries that an MPI job preloads.
foreach(folder base algorithms native recording)
  set_target_properties(shmsim_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(shmsim_${folder} PRIVATE -fno-semantic-interposition)
endforeach()

if(SHMSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SHMSIM_BENCH)
  add_subdirectory(bench)
endif()
