shmsim_folder(USES fmt::fmt USES_PRIVATELY nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
