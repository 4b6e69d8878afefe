shmsim_folder(USES shmsim::base Boost::headers USES_PRIVATELY PkgConfig::hwloc)
shmsim_embed(shmsim_models presets presets/*.toml)
shmsim_embed(shmsim_models networks networks/*.toml)
target_compile_options(shmsim_models PRIVATE $<$<CONFIG:Release>:-O3>)
