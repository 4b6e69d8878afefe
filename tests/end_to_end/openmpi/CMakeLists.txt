# Compares our messages with those of a real Open MPI 4.1, where one is installed.
pkg_check_modules(openmpi QUIET IMPORTED_TARGET ompi-c>=4.1 ompi-c<4.2)
find_program(SHMSIM_MPIRUN_OPENMPI mpirun.openmpi)
if(NOT openmpi_FOUND OR NOT SHMSIM_MPIRUN_OPENMPI OR NOT TARGET random_calls_openmpi)
  shmsim_skipped_test("openmpi: agreement" "Open MPI 4.1 and no sanitizers")
  return()
endif()

add_executable(openmpi_probe probe.cpp)
target_include_directories(openmpi_probe PRIVATE ../..)
target_compile_definitions(openmpi_probe PRIVATE OMPI_SKIP_MPICXX)
target_link_libraries(openmpi_probe PRIVATE shmsim::algorithms PkgConfig::openmpi)

add_executable(test_openmpi agreement_test.cpp deployment_test.cpp files_test.cpp monitoring.cpp)
shmsim_unity_build(test_openmpi)
target_link_libraries(test_openmpi PRIVATE test_main shmsim::tools)
target_compile_definitions(test_openmpi PRIVATE SHMSIM_MPIRUN="${SHMSIM_MPIRUN_OPENMPI}"
                                                SHMSIM_PROBE="$<TARGET_FILE:openmpi_probe>"
                                                SHMSIM_RANDOM_CALLS="$<TARGET_FILE:random_calls_openmpi>")
add_dependencies(test_openmpi openmpi_probe random_calls_openmpi)
shmsim_discover_tests(openmpi)
