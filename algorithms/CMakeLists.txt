shmsim_folder(USES shmsim::base Boost::headers USES_PRIVATELY tomlplusplus::tomlplusplus)
set_source_files_properties(reduction.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
