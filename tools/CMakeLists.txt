shmsim_folder(USES shmsim::scenarios shmsim::recording
              USES_PRIVATELY Threads::Threads nlohmann_json::nlohmann_json Eigen3::Eigen ${CMAKE_DL_LIBS})
# Eigen is slow to compile, and this file seldom changes.
set_source_files_properties(calibrate/least_squares.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
shmsim_embed(shmsim_tools mpich_tree tune/mpich_tree.txt)
shmsim_embed(shmsim_tools mpi_driver mpi/driver.c)
# What a preloaded library links to, if it is compiled on first use.
if(NOT SHMSIM_ARCHIVE) # That has them all, ready made.
  list(JOIN hwloc_LINK_LIBRARIES " " hwloc_files)
  list(JOIN otf2_LINK_LIBRARIES " " otf2_files)
endif()
set_property(SOURCE mpi/preload.cpp PROPERTY COMPILE_DEFINITIONS
             SHMSIM_PMPI_LIBRARIES="${hwloc_files} ${otf2_files} -ldl -pthread")

# The program has one of these, so that the library needs no scripts.
set_source_files_properties(report/html.cpp report/without_html.cpp PROPERTIES HEADER_FILE_ONLY ON)
