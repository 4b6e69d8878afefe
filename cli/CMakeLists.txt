find_package(CLI11 REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(shmsim ${sources})
shmsim_unity_build(shmsim)
target_link_libraries(shmsim PRIVATE shmsim::tools CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(shmsim PRIVATE SHMSIM_VERSION="${PROJECT_VERSION}")
# A plugin calls into the program.
set_target_properties(shmsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ENABLE_EXPORTS TRUE)
# By this, a sweep knows which results are its own to resume.
target_link_options(shmsim PRIVATE LINKER:--build-id)

# The page of `--report`.
set(page ${PROJECT_SOURCE_DIR}/tools/report)
find_file(SHMSIM_CHART_JS chart.min.js REQUIRED DOC "The bundle of Chart.js 3"
          PATHS ${CMAKE_PREFIX_PATH} /usr/local /usr PATH_SUFFIXES share/javascript/chart.js)
shmsim_embed(shmsim chart_library ${SHMSIM_CHART_JS})
shmsim_embed(shmsim page_files ${page}/web/*)
target_sources(shmsim PRIVATE ${page}/html.cpp)
set_source_files_properties(${page}/html.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(TARGET shmsim POST_BUILD BYPRODUCTS ${PROJECT_BINARY_DIR}/shmsim.1
                     COMMAND shmsim --manual > ${PROJECT_BINARY_DIR}/shmsim.1)
endif()
