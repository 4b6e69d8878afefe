# The simulator starts this program for each case on several nodes.
add_executable(shmsim-simgrid main.cpp flows.cpp)
target_link_libraries(shmsim-simgrid PRIVATE shmsim::base PkgConfig::simgrid)
set_target_properties(shmsim-simgrid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
