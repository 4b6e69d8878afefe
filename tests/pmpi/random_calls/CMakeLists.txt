# random_calls_openmpi and random_calls_mpich, beside the other MPI programs of the tests.
pkg_check_modules(openmpi_fortran QUIET IMPORTED_TARGET ompi-fort)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

function(random_calls mpi)
  add_executable(random_calls_${mpi} ${sources} fortran.F90)
  target_link_libraries(random_calls_${mpi} PRIVATE ${ARGN} PkgConfig::${mpi})
  target_compile_features(random_calls_${mpi} PRIVATE cxx_std_20)
  target_compile_definitions(random_calls_${mpi} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(random_calls_${mpi} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
  add_dependencies(test_pmpi random_calls_${mpi})
endfunction()

if(TARGET shmsim-record-openmpi)
  random_calls(openmpi PkgConfig::openmpi_fortran)
  # Debian's pkg-config file does not name the folder of the modules.
  execute_process(COMMAND mpifort.openmpi --showme:incdirs OUTPUT_VARIABLE folders)
  separate_arguments(folders UNIX_COMMAND "${folders}")
  target_include_directories(random_calls_openmpi SYSTEM PRIVATE ${folders})
endif()
if(TARGET shmsim-record-mpich)
  random_calls(mpich mpichfort)
  target_compile_definitions(random_calls_mpich PRIVATE LARGE_COUNTS)
  # gfortran warns that the bindings in one file disagree about the shape of a status.
  target_compile_options(random_calls_mpich PRIVATE $<$<COMPILE_LANGUAGE:Fortran>:-w>)
endif()
