shmsim_folder(USES shmsim::algorithms USES_PRIVATELY PkgConfig::hwloc ${CMAKE_DL_LIBS})

# A deployed plugin works only with the headers that it was compiled with.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ../base/*.hpp ../algorithms/*.hpp *.hpp)
set(script ${PROJECT_SOURCE_DIR}/cmake/HeaderDigest.cmake)
add_custom_command(OUTPUT header_digest.cpp DEPENDS ${script} ${headers} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -DOUTPUT=header_digest.cpp -P ${script})
target_sources(shmsim_native PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/header_digest.cpp)
