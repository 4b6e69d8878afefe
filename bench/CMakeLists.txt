pkg_check_modules(openmpi REQUIRED IMPORTED_TARGET ompi-c)
pkg_check_modules(mpich REQUIRED IMPORTED_TARGET mpich)
pkg_check_modules(simgrid REQUIRED IMPORTED_TARGET simgrid)
find_program(OPENMPI_RUN mpirun.openmpi REQUIRED)
find_program(MPICH_RUN mpirun.mpich REQUIRED)
# The script smpirun starts this program. Calling it directly leaves out the script's own time.
find_program(SMPI_MAIN smpimain HINTS ${simgrid_LIBDIR}/simgrid REQUIRED)

# Once the option is in the cache, a plain build should still leave all this alone.
set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL TRUE)

add_library(peer_simgrid MODULE peer.cpp)
target_include_directories(peer_simgrid SYSTEM PRIVATE ${simgrid_INCLUDEDIR}/smpi)
set(peers peer_simgrid)
foreach(mpi openmpi mpich)
  add_executable(window_${mpi} peer_window.cpp)
  add_executable(armci_${mpi} peer_armci.cpp)
  find_library(ARMCI_${mpi} armci-${mpi} REQUIRED)
  target_link_libraries(armci_${mpi} PRIVATE ${ARMCI_${mpi}})
  list(APPEND peers window_${mpi} armci_${mpi})
endforeach()
foreach(peer IN LISTS peers)
  string(REGEX REPLACE ".*_" "" mpi ${peer})
  target_link_libraries(${peer} PRIVATE PkgConfig::${mpi})
  target_compile_features(${peer} PRIVATE cxx_std_20)
  target_compile_definitions(${peer} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endforeach()

# SMPI takes the host of each rank from a line of this file.
set(hosts "")
foreach(node RANGE 63)
  string(REPEAT "node${node}\n" 16 lines)
  string(APPEND hosts "${lines}")
endforeach()
file(CONFIGURE OUTPUT hosts CONTENT "${hosts}")

add_executable(compare main.cpp full_node.cpp command.cpp ratios.cpp rank_pair.cpp against_mpi.cpp
                       against_smpi.cpp armci.cpp commands.cpp own_choice.cpp predicted.cpp)
shmsim_unity_build(compare)
# Like shmsim, it finds the preloaded libraries beside itself.
set_target_properties(compare PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(compare PRIVATE shmsim::tools CLI11::CLI11)
target_compile_definitions(compare PRIVATE
  SHMSIM="$<TARGET_FILE:shmsim>"
  OPENMPI_RUN="${OPENMPI_RUN}" MPICH_RUN="${MPICH_RUN}"
  OPENMPI_WINDOW="$<TARGET_FILE:window_openmpi>" MPICH_WINDOW="$<TARGET_FILE:window_mpich>"
  OPENMPI_ARMCI="$<TARGET_FILE:armci_openmpi>" MPICH_ARMCI="$<TARGET_FILE:armci_mpich>"
  SMPI_MAIN="${SMPI_MAIN}" SMPI_PEER="$<TARGET_FILE:peer_simgrid>"
  NODES_PLATFORM="${PROJECT_SOURCE_DIR}/scenarios/examples/fat-tree-64.xml"
  NODES_HOSTFILE="${CMAKE_CURRENT_BINARY_DIR}/hosts"
  SMPI_PLATFORM="${CMAKE_CURRENT_SOURCE_DIR}/platform.xml")
add_dependencies(compare shmsim ${peers})
