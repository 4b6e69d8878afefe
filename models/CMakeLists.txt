shmsim_folder(USES shmsim::base Boost::headers
              USES_PRIVATELY PkgConfig::hwloc tomlplusplus::tomlplusplus)
