file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(coretriage STATIC ${sources})
add_library(coretriage::coretriage ALIAS coretriage)
target_compile_features(coretriage PUBLIC cxx_std_20)
target_include_directories(coretriage
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
coretriage_group_by_folder(coretriage)

coretriage_link(coretriage dw elf capstone archive nettle re2 zstd lz4 lzma bz2 z xxhash)
target_link_libraries(coretriage PRIVATE Threads::Threads)
# The static tar writer refers to every other writer, and the one for xar would bring in libxml2. It is never called.
target_link_options(coretriage INTERFACE
  $<BUILD_INTERFACE:LINKER:--defsym=archive_write_set_format_xar=archive_write_set_format_ustar>)
# Debian has neither fmt nor ISA-L as a static library. Without ISA-L, zlib inflates debug sections.
if(CORETRIAGE_STATIC)
  target_compile_definitions(coretriage PRIVATE CORETRIAGE_STATIC PUBLIC FMT_HEADER_ONLY)
else()
  coretriage_link(coretriage fmt isal)
endif()

# Tables and page assets are compiled in: `#include "npu/tables/x.tsv.inc"` is the file as a string literal.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.tsv *.css *.js)
foreach(asset IN LISTS assets)
  file(READ ${asset} text)
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "R\"asset(@text@)asset\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()

file(CONFIGURE OUTPUT version.inc CONTENT "\"${PROJECT_VERSION}\"\n")
