find_package(CLI11 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shmsim ${sources})
target_link_libraries(shmsim PRIVATE shmsim::scenarios CLI11::CLI11)
target_compile_definitions(shmsim PRIVATE SHMSIM_VERSION="${PROJECT_VERSION}")
# A plugin calls into the program.
set_target_properties(shmsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ENABLE_EXPORTS TRUE)
