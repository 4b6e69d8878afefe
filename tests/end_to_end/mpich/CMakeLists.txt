# Tries our files on a real MPICH, where one is installed whose messages go through UCX.
pkg_check_modules(mpich QUIET IMPORTED_TARGET mpich>=4.0 mpich<5)
find_program(SHMSIM_MPIRUN_MPICH mpirun.mpich)
if(NOT mpich_FOUND OR NOT SHMSIM_MPIRUN_MPICH OR NOT TARGET random_calls_mpich)
  shmsim_skipped_test("mpich: deployment" "MPICH 4 and no sanitizers")
  return()
endif()

add_executable(mpich_probe ../openmpi/probe.cpp ucx_spy.cpp)
add_executable(mpich_untuned untuned.cpp ucx_spy.cpp)
add_executable(mpich_operands operands.cpp)
add_executable(mpich_paths paths.cpp)
set_target_properties(mpich_paths PROPERTIES ENABLE_EXPORTS ON)
foreach(program mpich_probe mpich_untuned mpich_operands mpich_paths)
  target_include_directories(${program} PRIVATE ../..)
  target_compile_definitions(${program} PRIVATE MPICH_SKIP_MPICXX)
  target_link_libraries(${program} PRIVATE shmsim::algorithms PkgConfig::mpich ${CMAKE_DL_LIBS})
endforeach()

add_library(ucx_spy MODULE ucx_spy.cpp)
target_compile_features(ucx_spy PRIVATE cxx_std_20)
target_compile_definitions(ucx_spy PRIVATE MPICH_SKIP_MPICXX)
target_link_libraries(ucx_spy PRIVATE PkgConfig::mpich)

add_executable(test_mpich deployment_test.cpp)
target_link_libraries(test_mpich PRIVATE test_main shmsim::tools)
target_compile_definitions(test_mpich PRIVATE SHMSIM_MPIRUN="${SHMSIM_MPIRUN_MPICH}"
                                              SHMSIM_PROBE="$<TARGET_FILE:mpich_probe>"
                                              SHMSIM_OPERANDS="$<TARGET_FILE:mpich_operands>"
                                              SHMSIM_PATHS="$<TARGET_FILE:mpich_paths>"
                                              SHMSIM_RANDOM_CALLS="$<TARGET_FILE:random_calls_mpich>"
                                              SHMSIM_UCX_SPY="$<TARGET_FILE:ucx_spy>"
                                              SHMSIM_UNTUNED="$<TARGET_FILE:mpich_untuned>")
add_dependencies(test_mpich random_calls_mpich ucx_spy mpich_probe mpich_untuned mpich_operands
                 mpich_paths)
shmsim_discover_tests(mpich)
