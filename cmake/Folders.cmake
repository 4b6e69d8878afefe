# shmsim_link_folder(<path> <includes>) makes that folder of the sources <includes>/shmsim/<path>.
function(shmsim_link_folder path includes)
  set(link ${includes}/shmsim/${path})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${link} SYMBOLIC)
endfunction()

# shmsim_unity_build(<target>) compiles the target's sources in one translation unit for each folder.
# Most of a small file's time goes into its headers, for the compiler and for clang-tidy alike.
function(shmsim_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SHMSIM_UNITY_BUILD} UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
  # clang-tidy looks for its settings beside the unit, which is in the build folder.
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/.clang-tidy)
    configure_file(.clang-tidy .clang-tidy COPYONLY)
  endif()
endfunction()

# shmsim_folder(USES <targets>...) makes the current folder a library of all its sources.
#
# Its headers are included as "shmsim/<path>/...", through an include directory that holds this
# folder alone. Including a folder that is not among USES therefore fails to compile.
function(shmsim_folder)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "" "" "USES;USES_PRIVATELY")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(includes ${CMAKE_CURRENT_BINARY_DIR}/include)
  shmsim_link_folder(${path} ${includes})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(shmsim_${folder} STATIC ${sources})
  shmsim_unity_build(shmsim_${folder})
  add_library(shmsim::${folder} ALIAS shmsim_${folder})
  set_target_properties(shmsim_${folder} PROPERTIES EXPORT_NAME ${folder})
  target_compile_features(shmsim_${folder} PUBLIC cxx_std_20)
  target_include_directories(shmsim_${folder} PUBLIC $<BUILD_INTERFACE:${includes}>)
  # Whoever links the installed library has no need of these two, which are only headers.
  list(TRANSFORM ARG_USES_PRIVATELY REPLACE "^(nlohmann_json|Eigen3)::.+" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(shmsim_${folder} PUBLIC ${ARG_USES} PRIVATE ${ARG_USES_PRIVATELY})
endfunction()

# shmsim_embed(<target> <name> <globs>...) writes <name>.inc, for the target's sources to include:
# one `{"stem", "text"},` for each matching file, in the order of the globs.
function(shmsim_embed target name)
  set(files "")
  foreach(glob IN LISTS ARGN)
    file(GLOB matches CONFIGURE_DEPENDS ${glob})
    list(APPEND files ${matches})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM LAST_ONLY stem)
    file(READ ${file} text)
    string(APPEND entries "{\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
