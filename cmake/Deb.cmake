# The Debian package. It is not stripped, since `check` reads the program's line tables.
set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_PACKAGE_CONTACT "The shmsim authors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
"shmsim predicts what MPI's messages, collectives and one-sided operations
cost on a given machine, down to cache lines, NUMA homes and contended links.
The same queues, protocols and algorithms also run over real shared memory.

This package holds the program, and the C++ library with its CMake package.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
                                                GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES TRUE)

set(CPACK_SHMSIM_COMPILER ${CMAKE_CXX_COMPILER})
set(CPACK_SHMSIM_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_SHMSIM_PROGRAMS shmsim ${helper_programs})
set(CPACK_SHMSIM_OTF2 "${otf2_FOUND}")
set(CPACK_SHMSIM_PRELOADS ${shmsim_preloads})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebDependencies.cmake)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebLayout.cmake)
include(CPack)
