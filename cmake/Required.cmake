# The dependencies without which nothing builds. All that are missing are reported at once.

# shmsim_required(<name> <variable> <Debian package> <dnf package>)
#
# Call it after looking for a dependency. <variable> tells whether that was found.
function(shmsim_required name variable debian dnf)
  if(NOT ${variable})
    set_property(GLOBAL APPEND PROPERTY shmsim_missing_names "${name}")
    set_property(GLOBAL APPEND_STRING PROPERTY shmsim_missing_debian " ${debian}")
    set_property(GLOBAL APPEND_STRING PROPERTY shmsim_missing_dnf " ${dnf}")
  endif()
endfunction()

# The arguments are further lines of advice.
function(shmsim_stop_if_anything_is_missing)
  foreach(property names debian dnf)
    get_property(${property} GLOBAL PROPERTY shmsim_missing_${property})
  endforeach()
  if(names)
    list(JOIN names "\n   " names)
    # CMake leaves the lines that begin with a space as they are.
    message(FATAL_ERROR " shmsim needs these, which are missing or too old:\n   ${names}\n"
                        " On Debian:                 apt install${debian}\n"
                        " On Fedora, or with EPEL:   dnf install${dnf}\n" ${ARGN})
  endif()
endfunction()
