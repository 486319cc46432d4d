file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(coretriage_cli ${sources})
target_link_libraries(coretriage_cli PRIVATE coretriage edit fmt)
set_target_properties(coretriage_cli PROPERTIES OUTPUT_NAME coretriage RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
