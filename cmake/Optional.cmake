# The optional dependencies. Each is used if it is found, unless SHMSIM_WITHOUT names it.
set(SHMSIM_WITHOUT "" CACHE STRING "Optional dependencies to leave out even if they are found, or `all`")

# shmsim_optional(<name> <variable> <what is lost without it> <Debian packages>)
#
# Call it after looking for a dependency. <variable> tells whether that was found, and is cleared if
# the user has turned the dependency off.
function(shmsim_optional name variable loss packages)
  set_property(GLOBAL APPEND PROPERTY shmsim_optional_names ${name})
  if(${variable} AND NOT name IN_LIST SHMSIM_WITHOUT AND NOT SHMSIM_WITHOUT STREQUAL "all")
    return()
  endif()
  set(${variable} "" PARENT_SCOPE)
  set_property(GLOBAL APPEND_STRING PROPERTY shmsim_optional_off "\n   ${name} (${packages}): ${loss}")
endfunction()

function(shmsim_list_what_is_off)
  get_property(names GLOBAL PROPERTY shmsim_optional_names)
  foreach(name IN LISTS SHMSIM_WITHOUT)
    if(NOT name IN_LIST names AND NOT SHMSIM_WITHOUT STREQUAL "all")
      list(JOIN names ", " choices)
      message(FATAL_ERROR "SHMSIM_WITHOUT: '${name}' is not one of ${choices}. `all` stands alone.")
    endif()
  endforeach()
  get_property(missing GLOBAL PROPERTY shmsim_optional_off)
  if(missing)
    message(STATUS "shmsim is built without these (Debian's packages in brackets):${missing}")
  endif()
endfunction()
