shmsim_folder(USES fmt::fmt USES_PRIVATELY tomlplusplus::tomlplusplus)
