shmsim_folder(USES shmsim::base Boost::headers USES_PRIVATELY nlohmann_json::nlohmann_json)
set_source_files_properties(transport/reduction.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
shmsim_embed(shmsim_algorithms profiles profiles/*.toml)
shmsim_embed(shmsim_algorithms profile_parts profiles/parts/*.toml)
shmsim_embed(shmsim_algorithms fitted_overheads profiles/fitted/overheads.toml)

# Several collectives have an algorithm named `ring` or `linear`, so each is a unit of its own.
file(GLOB collectives CONFIGURE_DEPENDS collectives/*.cpp)
set_source_files_properties(${collectives} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
