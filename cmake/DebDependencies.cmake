# Read by cpack. Besides the shared libraries, the package needs what plugins and the CMake package
# compile with.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

# The packages of the shared libraries that those files of the build load.
function(packages_loaded_by result)
  set(source_package ${CPACK_SHMSIM_BUILD}/package) # dpkg-shlibdeps works only inside one.
  file(WRITE ${source_package}/debian/control "")
  list(TRANSFORM ARGN PREPEND ${CPACK_SHMSIM_BUILD}/)
  execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 ${ARGN} WORKING_DIRECTORY ${source_package}
                  OUTPUT_VARIABLE line OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "shlibs:Depends=" "" line "${line}")
  string(REPLACE ", " ";" packages "${line}")
  set(${result} ${packages} PARENT_SCOPE)
endfunction()

# /usr/bin/c++ belongs to no package, but leads to one.
function(package_of result file)
  execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE line ERROR_QUIET)
  if(line MATCHES "^([^: ]+):")
    set(${result} ${CMAKE_MATCH_1})
  elseif(IS_SYMLINK ${file})
    file(READ_SYMLINK ${file} target)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(ABSOLUTE_PATH target BASE_DIRECTORY ${folder} NORMALIZE)
    package_of(${result} ${target})
  else()
    message(FATAL_ERROR "Plugins need the compiler ${file}, which is in no Debian package")
  endif()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

packages_loaded_by(for_programs ${CPACK_SHMSIM_PROGRAMS})
package_of(compiler ${CPACK_SHMSIM_COMPILER})
set(for_plugins ${compiler} libboost-dev libfmt-dev)
set(for_check binutils)
set(for_library libboost-context-dev libhwloc-dev pkgconf)
if(CPACK_SHMSIM_OTF2)
  list(APPEND for_library libopen-trace-format2-dev)
endif()
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${for_programs} ${for_plugins} ${for_check} ${for_library})

# The preloaded libraries link to no MPI, and are loaded only by a job of one.
set(for_jobs ${CPACK_SHMSIM_PRELOADS})
list(TRANSFORM for_jobs REPLACE ".*-" "")
list(TRANSFORM for_jobs REPLACE openmpi openmpi-bin)
list(REMOVE_DUPLICATES for_jobs)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS ${for_jobs} bash-completion cmake hwloc)
