shmsim_folder(USES fmt::fmt)
