# The two libraries that an MPI job preloads, for each MPI that is installed.
pkg_check_modules(openmpi QUIET ompi-c)
pkg_check_modules(mpich QUIET mpich)
shmsim_optional(OpenMPI openmpi_FOUND "no `record` or preloaded collectives for its jobs" libopenmpi-dev)
shmsim_optional(MPICH mpich_FOUND "no `record` or preloaded collectives for its jobs" libmpich-dev)

# What is slow to compile knows no MPI, and is compiled once.
add_library(pmpi_attachment STATIC EXCLUDE_FROM_ALL collectives/attachment.cpp)
target_link_libraries(pmpi_attachment PUBLIC shmsim::native shmsim::models PRIVATE PkgConfig::hwloc)
set_target_properties(pmpi_attachment PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(pmpi_attachment PRIVATE -fno-semantic-interposition)

# With this archive and the sources, `--mpi` builds the two for an MPI that is not installed yet.
add_library(shmsim-pmpi STATIC $<TARGET_OBJECTS:pmpi_attachment> $<TARGET_OBJECTS:shmsim_recording>
            $<TARGET_OBJECTS:shmsim_native> $<TARGET_OBJECTS:shmsim_models>
            $<TARGET_OBJECTS:shmsim_algorithms> $<TARGET_OBJECTS:shmsim_base>)
set_target_properties(shmsim-pmpi PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(shmsim shmsim-pmpi)
shmsim_link_folder(trace/pmpi ${PROJECT_BINARY_DIR}/include)
install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shmsim/trace/pmpi
        FILES_MATCHING PATTERN *.?pp PATTERN *.map)

function(shmsim_pmpi name mpi uses)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "attachment.cpp$")
  set(target shmsim-${name}-${mpi})
  add_library(${target} MODULE ${sources})
  shmsim_unity_build(${target})
  target_include_directories(${target} PRIVATE .)
  # Only the headers of MPI: real_library.hpp says why.
  target_include_directories(${target} SYSTEM PRIVATE ${${mpi}_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  # A preloaded library is there from the start, so its thread-local variables can be the quick kind.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -ftls-model=initial-exec)
  target_link_libraries(${target} PRIVATE ${uses} ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--no-undefined,-Bsymbolic
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${name}/exports.map)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(shmsim ${target})
endfunction()

# A sanitizer's runtime has to be loaded first, which it is not in another's program.
foreach(mpi openmpi mpich)
  if(${mpi}_FOUND AND NOT SHMSIM_SANITIZE)
    shmsim_pmpi(collectives ${mpi} pmpi_attachment)
    if(otf2_FOUND)
      shmsim_pmpi(record ${mpi} shmsim::recording)
    endif()
  endif()
endforeach()

get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "^shmsim-")
set(shmsim_preloads ${targets} PARENT_SCOPE)
