# Gives the lines that `place` prints to the real launchers.
if(SHMSIM_SANITIZE)
  shmsim_skipped_test("launchers: all" "a build with no sanitizers")
  return()
endif()

add_library(affinity_spy MODULE affinity_spy.cpp)

add_executable(test_launchers launchers_test.cpp)
target_link_libraries(test_launchers PRIVATE test_main shmsim::tools nlohmann_json::nlohmann_json)
target_compile_definitions(test_launchers PRIVATE SHMSIM_PROGRAM="$<TARGET_FILE:shmsim>"
                                                  SHMSIM_AFFINITY_SPY="$<TARGET_FILE:affinity_spy>")
add_dependencies(test_launchers shmsim affinity_spy)
shmsim_discover_tests(launchers)
