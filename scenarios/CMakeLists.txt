# Of Ceres, only the solver that is all in one header: nothing more is loaded when the program starts.
find_package(Eigen3 3.3 REQUIRED CONFIG)
find_path(CERES_INCLUDE_DIR ceres/tiny_solver.h REQUIRED)

shmsim_folder(USES shmsim::algorithms shmsim::models shmsim::native shmsim::recording shmsim::sim
              USES_PRIVATELY nlohmann_json::nlohmann_json Eigen3::Eigen)
target_include_directories(shmsim_scenarios SYSTEM PRIVATE ${CERES_INCLUDE_DIR})
shmsim_embed(shmsim_scenarios mpich_tree tune/mpich_tree.txt)

find_file(SHMSIM_CHART_JS chart.min.js REQUIRED DOC "The bundle of Chart.js 3"
          PATHS ${CMAKE_PREFIX_PATH} /usr/local /usr PATH_SUFFIXES share/javascript/chart.js)
shmsim_embed(shmsim_scenarios chart_library ${SHMSIM_CHART_JS})
shmsim_embed(shmsim_scenarios page_files page/web/*)
set_source_files_properties(page/html.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
