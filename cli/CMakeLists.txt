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
# Looks where Debian's package and `npm install --global` put a file.
function(find_script variable file description debian npm)
  find_file(${variable} ${file} DOC ${description} PATHS ${CMAKE_PREFIX_PATH} /usr/local /usr
            PATH_SUFFIXES share/${debian} lib/node_modules/${npm})
endfunction()
find_script(SHMSIM_CHART_JS chart.min.js "The bundle of Chart.js 3" javascript/chart.js chart.js/dist)
find_script(SHMSIM_D3_JS d3.min.js "The bundle of D3 5" nodejs/d3/dist d3/dist)
find_script(SHMSIM_JQUERY_JS jquery.min.js "jQuery 3" javascript/jquery jquery/dist)
find_script(SHMSIM_DATATABLES_JS jquery.dataTables.min.js "DataTables 1" javascript/jquery-datatables
            datatables.net/js)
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
