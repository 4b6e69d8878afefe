shmsim_folder(USES shmsim::algorithms)

if(otf2_FOUND)
  target_link_libraries(shmsim_recording PRIVATE PkgConfig::otf2)
  set(unused without_otf2.cpp)
else()
  file(GLOB unused CONFIGURE_DEPENDS otf2/*.cpp)
endif()
set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
# It is an object file of its own, so that a test can link it in either build.
set_source_files_properties(without_otf2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
