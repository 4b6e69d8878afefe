shmsim_folder(USES shmsim::models shmsim::algorithms USES_PRIVATELY Boost::context)
