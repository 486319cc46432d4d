# Finds the libraries. `coretriage_link(TARGET NAME...)` links them, each statically or dynamically as is best.

find_package(Threads REQUIRED)

# As shared objects these take longer to load than a small core takes to triage: libarchive alone brings libxml2 and ICU.
set(CORETRIAGE_SLOW_TO_LOAD archive nettle capstone re2 edit tinfo bsd md xxhash lz4)

function(coretriage_link target)
  foreach(name IN LISTS ARGN)
    if(CORETRIAGE_STATIC)
      set(candidates lib${name}.a)
    elseif(name IN_LIST CORETRIAGE_SLOW_TO_LOAD)
      set(candidates lib${name}.a ${name})
    else()
      set(candidates ${name})
    endif()
    find_library(CORETRIAGE_LIBRARY_${name} NAMES ${candidates} REQUIRED)
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${CORETRIAGE_LIBRARY_${name}}> $<INSTALL_INTERFACE:${name}>)
  endforeach()
endfunction()

# Compiles each folder of a target as one file when CMAKE_UNITY_BUILD is on, which reads the standard headers once.
function(coretriage_group_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
    cmake_path(GET relative PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()
