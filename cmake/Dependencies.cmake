# What the library links to. Both this build and a project that finds the installed package read it.
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.4)
pkg_check_modules(otf2 REQUIRED IMPORTED_TARGET otf2>=3.0)
