shmsim_folder(USES shmsim::models shmsim::algorithms
              USES_PRIVATELY Boost::context nlohmann_json::nlohmann_json)
target_compile_options(shmsim_sim PRIVATE $<$<CONFIG:Release>:-O3>)

add_subdirectory(simgrid)
set_source_files_properties(simgrid/main.cpp simgrid/flows.cpp PROPERTIES HEADER_FILE_ONLY ON)
add_dependencies(shmsim_sim shmsim-simgrid)
set_source_files_properties(network/simgrid_process.cpp PROPERTIES
  COMPILE_DEFINITIONS SHMSIM_BUILD_DIR="${PROJECT_BINARY_DIR}")
