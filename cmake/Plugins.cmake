# What `--plugin` needs: the headers, at a known place from the program, and a way to compile them.
include(GNUInstallDirs)

install(TARGETS shmsim)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/shmsim)
foreach(folder base algorithms models sim native recording scenarios)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/include/shmsim/${folder}
       SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shmsim
          FILES_MATCHING PATTERN *.hpp)
endforeach()
file(RELATIVE_PATH headers_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

set(options "")
foreach(library fmt::fmt Boost::headers)
  get_target_property(folders ${library} INTERFACE_INCLUDE_DIRECTORIES)
  list(REMOVE_ITEM folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  foreach(folder IN LISTS folders)
    string(APPEND options " -isystem '${folder}'")
  endforeach()
endforeach()
set_property(SOURCE scenarios/plugins/cache.cpp TARGET_DIRECTORY shmsim_scenarios
             PROPERTY COMPILE_DEFINITIONS SHMSIM_COMPILER="${CMAKE_CXX_COMPILER}"
                                          SHMSIM_PLUGIN_OPTIONS="${options}"
                                          SHMSIM_HEADERS_FROM_PROGRAM="${headers_from_program}")
target_link_libraries(shmsim_scenarios PRIVATE ${CMAKE_DL_LIBS})

# `check` names source lines, also those of the built-in algorithms and queues.
target_compile_options(shmsim_algorithms PRIVATE -g1)
set_property(SOURCE scenarios/backends.cpp TARGET_DIRECTORY shmsim_scenarios PROPERTY COMPILE_OPTIONS -g1)
set_property(SOURCE sim/endpoint.cpp TARGET_DIRECTORY shmsim_sim PROPERTY COMPILE_OPTIONS -g1)
set_property(SOURCE scenarios/check/source_lines.cpp TARGET_DIRECTORY shmsim_scenarios
             PROPERTY COMPILE_DEFINITIONS SHMSIM_ROOT="${PROJECT_SOURCE_DIR}")
