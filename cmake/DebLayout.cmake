# Run by cpack on the installed files, which Debian wants under other names than /usr/local has.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/shmsim/LICENSE ${share}/doc/shmsim/copyright)
file(RENAME ${share}/doc/shmsim/CHANGELOG.md ${share}/doc/shmsim/changelog)
execute_process(COMMAND gzip -9n ${share}/doc/shmsim/changelog ${share}/man/man1/shmsim.1
                COMMAND_ERROR_IS_FATAL ANY)
