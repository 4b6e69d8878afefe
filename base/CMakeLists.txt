shmsim_folder(USES shmsim::fmt USES_PRIVATELY Threads::Threads nlohmann_json::nlohmann_json)

target_include_directories(shmsim_base SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
# Each of these compiles a whole library, and seldom changes.
set_source_files_properties(fmt_implementation.cpp toml_entries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
