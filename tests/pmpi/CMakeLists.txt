# Real MPI programs under the two preloaded libraries, with each MPI for which those were built.
add_executable(test_pmpi record_test.cpp collectives_test.cpp)
target_link_libraries(test_pmpi PRIVATE test_main shmsim::recording nlohmann_json::nlohmann_json)
target_compile_definitions(test_pmpi PRIVATE SHMSIM_PROGRAM="$<TARGET_FILE:shmsim>"
                                             SHMSIM_TEST_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(test_pmpi shmsim)
shmsim_discover_tests(pmpi)

pkg_check_modules(openmpi QUIET IMPORTED_TARGET ompi-c)
pkg_check_modules(openmpi_fortran QUIET IMPORTED_TARGET ompi-fort)
pkg_check_modules(mpich QUIET IMPORTED_TARGET mpich)

# Builds <name>_openmpi and <name>_mpich from C++ and Fortran sources.
function(mpi_program name)
  foreach(mpi openmpi mpich)
    if(NOT TARGET shmsim-record-${mpi})
      continue()
    endif()
    set(target ${name}_${mpi})
    add_executable(${target} ${ARGN})
    target_include_directories(${target} PRIVATE ..)
    target_compile_features(${target} PRIVATE cxx_std_20)
    target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    if(mpi STREQUAL openmpi)
      # Debian's pkg-config file does not name the folder of the modules.
      execute_process(COMMAND mpifort.openmpi --showme:incdirs OUTPUT_VARIABLE folders)
      separate_arguments(folders UNIX_COMMAND "${folders}")
      target_include_directories(${target} SYSTEM PRIVATE ${folders})
      target_link_libraries(${target} PRIVATE PkgConfig::openmpi_fortran)
    else()
      target_compile_definitions(${target} PRIVATE LARGE_COUNTS)
      target_link_libraries(${target} PRIVATE mpichfort)
    endif()
    # Without interfaces, gfortran minds that two calls of one function have different types.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:Fortran>:-fallow-argument-mismatch;-w>")
    target_link_libraries(${target} PRIVATE PkgConfig::${mpi} shmsim::base)
    # For a program that stands in for one of MPI's functions.
    set_target_properties(${target} PROPERTIES ENABLE_EXPORTS TRUE)
    add_dependencies(test_pmpi ${target})
  endforeach()
endfunction()

file(GLOB random_calls CONFIGURE_DEPENDS random_calls/*.cpp random_calls/*.F90)
mpi_program(random_calls ${random_calls})
mpi_program(repertoire repertoire.cpp)
mpi_program(unusual_jobs unusual_jobs.cpp)
mpi_program(bindings bindings.F90)
