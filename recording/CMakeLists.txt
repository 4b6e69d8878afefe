pkg_check_modules(otf2 REQUIRED IMPORTED_TARGET otf2>=3.0)
shmsim_folder(USES shmsim::algorithms USES_PRIVATELY PkgConfig::otf2)
