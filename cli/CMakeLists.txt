find_package(CLI11 REQUIRED CONFIG)

add_executable(shmsim main.cpp calibrate.cpp explain.cpp tune.cpp validate.cpp)
target_link_libraries(shmsim PRIVATE shmsim::scenarios CLI11::CLI11)
target_compile_definitions(shmsim PRIVATE SHMSIM_VERSION="${PROJECT_VERSION}")
set_target_properties(shmsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
