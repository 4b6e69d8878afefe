# Of Ceres, only the solver that is all in one header: nothing more is loaded when the program starts.
find_package(Eigen3 3.3 REQUIRED CONFIG)
find_path(CERES_INCLUDE_DIR ceres/tiny_solver.h REQUIRED)

shmsim_folder(USES shmsim::scenarios shmsim::recording
              USES_PRIVATELY nlohmann_json::nlohmann_json Eigen3::Eigen PkgConfig::otf2 csv::csv
                             ${CMAKE_DL_LIBS})
target_include_directories(shmsim_tools SYSTEM PRIVATE ${CERES_INCLUDE_DIR})
shmsim_embed(shmsim_tools mpich_tree tune/mpich_tree.txt)

# The program has this one, so that the library needs no Chart.js.
set_source_files_properties(report/html.cpp PROPERTIES HEADER_FILE_ONLY ON)
