shmsim_folder(USES shmsim::algorithms shmsim::models shmsim::native
              USES_PRIVATELY nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
