# What a build needs besides Dependencies.cmake. A project that finds the installed package needs
# none of it.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
  set(has_cxx20 TRUE)
endif()
shmsim_required("A C++20 compiler, such as GCC 12" has_cxx20 g++ gcc-c++)

find_package(nlohmann_json QUIET)
shmsim_required("nlohmann/json" nlohmann_json_FOUND nlohmann-json3-dev json-devel)

# toml++ is header-only by default. Its CMake package may name a library instead, so it is not used.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h)
shmsim_required("toml++ 3" TOMLPLUSPLUS_INCLUDE_DIR libtomlplusplus-dev tomlplusplus-devel)

# No version is asked for, since Eigen's package accepts only its own major version.
find_package(Eigen3 QUIET CONFIG)
if(Eigen3_VERSION VERSION_LESS 3.4)
  set(Eigen3_FOUND FALSE)
endif()
shmsim_required("Eigen 3.4" Eigen3_FOUND libeigen3-dev eigen3-devel)

if(SHMSIM_BUILD_PROGRAM)
  find_package(CLI11 QUIET CONFIG)
  shmsim_required("CLI11" CLI11_FOUND libcli11-dev cli11-devel)
endif()

shmsim_stop_if_anything_is_missing(
  " Anywhere, without root:    conda env create --file environment.yml && conda activate shmsim\n"
  " Then run `make clean demo`. docs/install.md also describes an archive that needs no build.")
