shmsim_folder(USES shmsim::algorithms USES_PRIVATELY PkgConfig::otf2 ZLIB::ZLIB)
