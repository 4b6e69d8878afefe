shmsim_folder(USES shmsim::models shmsim::algorithms
              USES_PRIVATELY Boost::context nlohmann_json::nlohmann_json)
target_compile_options(shmsim_sim PRIVATE $<$<CONFIG:Release>:-O3>)

# Every simulated access passes through memory/ and these files. Compiling them as one unit lets the compiler
# inline an access all the way down to the fiber switch.
set_source_files_properties(transport.cpp kernel/scheduler.cpp PROPERTIES UNITY_GROUP memory)
# These two take long, so they are better compiled side by side.
set_source_files_properties(endpoint.cpp networked_endpoint.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# One file instantiates all queue designs, which soon exhausts GCC's default inlining budget.
target_compile_options(shmsim_sim PRIVATE "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:\
--param=inline-unit-growth=200;--param=max-inline-insns-single=300;--param=max-inline-insns-auto=80>")

if(simgrid_FOUND)
  add_subdirectory(simgrid)
  add_dependencies(shmsim_sim shmsim-simgrid)
endif()
set_source_files_properties(simgrid/main.cpp simgrid/flows.cpp PROPERTIES HEADER_FILE_ONLY ON)
set_source_files_properties(network/simgrid_process.cpp PROPERTIES
  COMPILE_DEFINITIONS SHMSIM_BUILD_DIR="${PROJECT_BINARY_DIR}")
