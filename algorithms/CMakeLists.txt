shmsim_folder(USES shmsim::base Boost::headers)
set_source_files_properties(transport/reduction.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
shmsim_embed(shmsim_algorithms profiles profiles/*.toml)
shmsim_embed(shmsim_algorithms profile_parts profiles/parts/*.toml)
