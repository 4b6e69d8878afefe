# shmsim::shmsim, which is all the folders, and what they need to know of this build.
add_library(shmsim_library INTERFACE)
add_library(shmsim::shmsim ALIAS shmsim_library)
set_target_properties(shmsim_library PROPERTIES EXPORT_NAME shmsim)
target_link_libraries(shmsim_library INTERFACE shmsim::tools)
include(cmake/Home.cmake)
shmsim_set_home(shmsim_library ${PROJECT_BINARY_DIR})

# An installation can be moved, since the program knows its other folders only relative to its own.
set(helpers_dir ${CMAKE_INSTALL_LIBDIR}/shmsim)
file(RELATIVE_PATH helpers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/shmsim)
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_property(SOURCE base/paths.cpp TARGET_DIRECTORY shmsim_base PROPERTY COMPILE_DEFINITIONS
             SHMSIM_HELPERS_FROM_HOME="${helpers}" SHMSIM_HEADERS_FROM_HOME="${headers}")

# `--plugin` compiles as this build does, with all the headers in one place.
foreach(folder IN LISTS shmsim_folders)
  shmsim_link_folder(${folder} ${PROJECT_BINARY_DIR}/include)
endforeach()
get_target_property(definitions shmsim::fmt INTERFACE_COMPILE_DEFINITIONS)
list(TRANSFORM definitions PREPEND -D)
list(JOIN definitions " " options)
foreach(library shmsim::fmt Boost::headers)
  get_target_property(folders ${library} INTERFACE_INCLUDE_DIRECTORIES)
  list(REMOVE_ITEM folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  foreach(folder IN LISTS folders)
    string(APPEND options " -isystem '${folder}'")
  endforeach()
endforeach()
set(compiler ${CMAKE_CXX_COMPILER})
if(SHMSIM_ARCHIVE)
  set(compiler c++)
  # The preloaded libraries have a private C++ library there. Their plugins need one too, since
  # memory passes between the two and the job may have replaced `operator new`.
  set(mpi_job_options -static-libstdc++)
endif()
set_property(SOURCE tools/plugins/cache.cpp TARGET_DIRECTORY shmsim_tools
             PROPERTY COMPILE_DEFINITIONS SHMSIM_COMPILER="${compiler}"
                                          SHMSIM_PLUGIN_OPTIONS="${options}"
                                          SHMSIM_MPI_JOB_OPTIONS="${mpi_job_options}")

# `check` names source lines, also those of the built-in algorithms and queues.
set(line_tables $<$<CXX_COMPILER_ID:Clang>:-gdwarf-4> -g1)
target_compile_options(shmsim_algorithms PRIVATE ${line_tables})
set_property(SOURCE scenarios/backends.cpp TARGET_DIRECTORY shmsim_scenarios
             PROPERTY COMPILE_OPTIONS ${line_tables})
set_property(SOURCE sim/endpoint.cpp TARGET_DIRECTORY shmsim_sim
             PROPERTY COMPILE_OPTIONS ${line_tables})

# These also go into the libraries that an MPI job preloads.
foreach(folder base algorithms models native recording)
  set_target_properties(shmsim_${folder} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(shmsim_${folder} PRIVATE -fno-semantic-interposition)
endforeach()
