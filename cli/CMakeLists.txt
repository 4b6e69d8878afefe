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
set(script_prefixes PATHS ${CMAKE_PREFIX_PATH} /usr/local /usr)
find_file(SHMSIM_CHART_JS chart.min.js DOC "The bundle of Chart.js 3" ${script_prefixes} PATH_SUFFIXES share/javascript/chart.js)
find_file(SHMSIM_D3_JS d3.min.js DOC "The bundle of D3 5" ${script_prefixes} PATH_SUFFIXES share/nodejs/d3/dist)
find_file(SHMSIM_JQUERY_JS jquery.min.js DOC "jQuery 3" ${script_prefixes} PATH_SUFFIXES share/javascript/jquery)
find_file(SHMSIM_DATATABLES_JS jquery.dataTables.min.js DOC "DataTables 1" ${script_prefixes}
          PATH_SUFFIXES share/javascript/jquery-datatables)
if(SHMSIM_CHART_JS AND SHMSIM_D3_JS AND SHMSIM_JQUERY_JS AND SHMSIM_DATATABLES_JS)
  set(has_report TRUE)
endif()
shmsim_optional(report has_report "no --report" "libjs-chart.js node-d3 libjs-jquery-datatables")
set(has_report ${has_report} PARENT_SCOPE)
if(has_report)
  # DataTables needs jQuery before it.
  shmsim_embed(shmsim page_libraries ${SHMSIM_CHART_JS} ${SHMSIM_D3_JS} ${SHMSIM_JQUERY_JS} ${SHMSIM_DATATABLES_JS})
  shmsim_embed(shmsim page_scripts ${page}/web/*.js)
  shmsim_embed(shmsim page_styles ${page}/web/*.css)
  shmsim_embed(shmsim page_frame ${page}/web/frame.html)
  target_sources(shmsim PRIVATE ${page}/html.cpp)
  set_source_files_properties(${page}/html.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
else()
  target_sources(shmsim PRIVATE ${page}/without_html.cpp)
endif()

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(TARGET shmsim POST_BUILD BYPRODUCTS ${PROJECT_BINARY_DIR}/shmsim.1
                     COMMAND shmsim --manual > ${PROJECT_BINARY_DIR}/shmsim.1)
endif()
