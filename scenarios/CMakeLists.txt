shmsim_folder(USES shmsim::algorithms shmsim::models shmsim::native shmsim::sim
              USES_PRIVATELY nlohmann_json::nlohmann_json)
