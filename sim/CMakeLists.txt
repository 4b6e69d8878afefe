shmsim_folder(USES shmsim::models shmsim::algorithms
              USES_PRIVATELY Boost::context nlohmann_json::nlohmann_json)
target_compile_options(shmsim_sim PRIVATE $<$<CONFIG:Release>:-O3>)
