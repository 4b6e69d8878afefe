# No version is asked for, since Catch2's package accepts only its own major version.
find_package(Catch2 REQUIRED)
if(Catch2_VERSION VERSION_LESS 2.13)
  message(FATAL_ERROR "The tests need Catch2 2.13 or 3, not ${Catch2_VERSION}")
endif()
include(Catch)
# For the MPI programs that call through the Fortran bindings.
enable_language(Fortran)

# A test program exits with this status after `skip` (support/skip.hpp), unless something failed.
# It has to be the status of Catch2 3's own skips, which that version passes to CTest.
set(skip_status 4)

add_library(test_main OBJECT support/main.cpp support/optional.cpp)
set_source_files_properties(support/optional.cpp PROPERTIES COMPILE_DEFINITIONS
  "SHMSIM_HAS_SIMGRID=$<BOOL:${simgrid_FOUND}>;SHMSIM_HAS_OTF2=$<BOOL:${otf2_FOUND}>;SHMSIM_HAS_REPORT=$<BOOL:${has_report}>;SHMSIM_SANITIZED=$<BOOL:${SHMSIM_SANITIZE}>")
target_link_libraries(test_main PUBLIC Catch2::Catch2)
target_compile_features(test_main PUBLIC cxx_std_20)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC SHMSIM_CATCH2_VERSION=${Catch2_VERSION_MAJOR})
target_compile_definitions(test_main INTERFACE SHMSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(test_main PRIVATE SHMSIM_SKIP_STATUS=${skip_status})

# These pin their ranks, read clocks, or start MPI jobs that spin. The others run side by side.
set(serial_tests native cli faults trace launchers mpich openmpi real_mpi)

# Makes a CTest test of each test case in the program test_<name>.
function(shmsim_discover_tests name)
  if(name IN_LIST serial_tests)
    set(serial RUN_SERIAL TRUE)
  endif()
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: "
                       PROPERTIES SKIP_RETURN_CODE ${skip_status} ${serial})
endfunction()

# Stands in for tests that cannot be built here.
function(shmsim_skipped_test name need)
  add_test(NAME ${name} COMMAND sh -c "echo 'Skipped: needs ${need}'; exit ${skip_status}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${skip_status})
endfunction()

# One program for each folder, built from tests/<path>/.
function(shmsim_tests path)
  cmake_path(GET path FILENAME folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.cpp)
  add_executable(test_${folder} ${sources})
  shmsim_unity_build(test_${folder})
  target_link_libraries(test_${folder} PRIVATE test_main ${ARGN})
  shmsim_discover_tests(${folder})
endfunction()

# The same, for tests that run the real program.
function(shmsim_program_tests path)
  cmake_path(GET path FILENAME folder)
  shmsim_tests(${path} shmsim::base nlohmann_json::nlohmann_json)
  target_compile_definitions(test_${folder} PRIVATE SHMSIM_PROGRAM="$<TARGET_FILE:shmsim>")
  add_dependencies(test_${folder} shmsim)
endfunction()

shmsim_tests(base shmsim::base)
set_source_files_properties(base/skip_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            "SHMSIM_SKIP_STATUS=${skip_status};SHMSIM_CTEST=\"${CMAKE_CTEST_COMMAND}\"")
shmsim_tests(native shmsim::native)
shmsim_tests(models shmsim::models)
shmsim_tests(sim shmsim::shmsim)
shmsim_tests(conformance shmsim::shmsim)
shmsim_tests(scenarios shmsim::shmsim nlohmann_json::nlohmann_json)
shmsim_tests(algorithms shmsim::shmsim)
shmsim_tests(tools shmsim::shmsim)
shmsim_program_tests(cli)
shmsim_program_tests(end_to_end/real_mpi)
shmsim_program_tests(end_to_end/faults)
target_link_libraries(test_faults PRIVATE shmsim::native)
# A sanitized library would need its runtime in whatever links it.
if(SHMSIM_SANITIZE)
  shmsim_skipped_test("install: all" "a build with no sanitizers")
else()
  shmsim_program_tests(end_to_end/install)
  target_compile_definitions(test_install PRIVATE SHMSIM_CMAKE="${CMAKE_COMMAND}"
                                                  SHMSIM_COMPILER="${CMAKE_CXX_COMPILER}")
endif()
# This file comes before the library, as in a build without OTF2. If it lacks a function that the
# commands use, the linker also takes the real ones, and fails.
shmsim_tests(end_to_end/without_otf2 shmsim::shmsim)
target_sources(test_without_otf2 PRIVATE ../trace/recording/without_otf2.cpp)
add_subdirectory(trace)
add_subdirectory(end_to_end/launchers)
add_subdirectory(end_to_end/mpich)
add_subdirectory(end_to_end/openmpi)
add_subdirectory(end_to_end/report)

# The program compiles these itself. The target tells the linter how.
add_library(test_plugins OBJECT EXCLUDE_FROM_ALL support/broken.cpp)
target_link_libraries(test_plugins PRIVATE shmsim::shmsim)
