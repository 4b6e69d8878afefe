# What `cmake --install` and `cpack` make. docs/install.md lists it.
install(TARGETS shmsim)
if(simgrid_FOUND)
  set(helper_programs shmsim-simgrid)
endif()
install(TARGETS ${helper_programs} ${shmsim_preloads} DESTINATION ${helpers_dir})
install(DIRECTORY scenarios/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/shmsim)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(FILES ${PROJECT_BINARY_DIR}/shmsim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
install(FILES cli/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME shmsim)
install(FILES cli/completion.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
        RENAME _shmsim)

# The manual's links into the sources lead to what is installed of them, or become plain text.
set(manual_dir ${CMAKE_INSTALL_FULL_DOCDIR}/docs)
file(RELATIVE_PATH to_headers ${manual_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/shmsim)
file(RELATIVE_PATH to_examples ${manual_dir} ${CMAKE_INSTALL_FULL_DATADIR}/shmsim/examples)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  file(READ ${page} text)
  string(REGEX REPLACE "]\\(\\.\\./([^)]*\\.hpp)\\)" "](${to_headers}/\\1)" text "${text}")
  string(REPLACE "](../scenarios/examples" "](${to_examples}" text "${text}")
  string(REGEX REPLACE "\\[([^][]*)]\\(\\.\\./[^.][^)]*\\)" "\\1" text "${text}")
  file(CONFIGURE OUTPUT ${page} CONTENT "@text@" @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
endforeach()
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.png)

# The library.
foreach(folder IN LISTS shmsim_folders)
  cmake_path(GET folder FILENAME name)
  install(TARGETS shmsim_${name} EXPORT shmsim INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.hpp)
  foreach(header IN LISTS headers)
    cmake_path(GET header PARENT_PATH parent)
    install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/shmsim/${parent})
  endforeach()
endforeach()
install(TARGETS shmsim_library EXPORT shmsim)

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/shmsim)
configure_package_config_file(cmake/shmsim-config.cmake.in package/shmsim-config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_BINDIR
                              NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/shmsim-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT shmsim NAMESPACE shmsim:: FILE shmsim-targets.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/package/shmsim-config.cmake
              ${PROJECT_BINARY_DIR}/package/shmsim-config-version.cmake
              cmake/Dependencies.cmake cmake/Home.cmake cmake/Required.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Deb.cmake)
endif()
