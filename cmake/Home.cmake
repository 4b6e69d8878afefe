# shmsim_set_home(<target> <folder>) tells each program that links the target where shmsim's own
# program is, or would be. From there, base/paths.cpp finds the files that go with it.
function(shmsim_set_home target folder)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/shmsim_home.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
extern "C" const char shmsim_linked_home[];
const char shmsim_linked_home[] = R"home(@folder@)home";
]])
  target_sources(${target} INTERFACE
                 "$<BUILD_INTERFACE:$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${source}>>")
endfunction()
