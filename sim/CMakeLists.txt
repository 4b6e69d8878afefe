shmsim_folder(USES shmsim::models shmsim::algorithms USES_PRIVATELY Boost::context)
target_compile_options(shmsim_sim PRIVATE $<$<CONFIG:Release>:-O3>)
