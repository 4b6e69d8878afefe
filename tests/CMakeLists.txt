find_package(Catch2 2.13 REQUIRED)
include(Catch)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2)
target_compile_features(test_main PUBLIC cxx_std_20)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_main INTERFACE SHMSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program for each folder, built from tests/<folder>/.
function(shmsim_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_main ${ARGN})
  catch_discover_tests(test_${folder} TEST_PREFIX "${folder}: "
                       PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

shmsim_tests(base shmsim::base)
shmsim_tests(native shmsim::native)
shmsim_tests(models shmsim::models)
shmsim_tests(sim shmsim::scenarios)
shmsim_tests(queues shmsim::scenarios)
shmsim_tests(conformance shmsim::scenarios)
shmsim_tests(scenarios shmsim::scenarios)
shmsim_tests(calibration shmsim::scenarios)
shmsim_tests(cli shmsim::base nlohmann_json::nlohmann_json)
target_compile_definitions(test_cli PRIVATE SHMSIM_PROGRAM="$<TARGET_FILE:shmsim>"
                                            SHMSIM_CMAKE="${CMAKE_COMMAND}")
add_dependencies(test_cli shmsim)
shmsim_tests(algorithms shmsim::scenarios)
shmsim_tests(workbench shmsim::scenarios)
shmsim_tests(replay shmsim::scenarios)
add_subdirectory(pmpi)
add_subdirectory(mpich)
add_subdirectory(openmpi)

# The program compiles these itself. The target tells the linter how.
add_library(test_plugins OBJECT EXCLUDE_FROM_ALL plugins/broken.cpp)
target_link_libraries(test_plugins PRIVATE shmsim::scenarios)
