file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tutti ${sources})
set_target_properties(tutti PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(tutti PRIVATE tutti_api tutti_replay tutti_slurm
                      headers::cli11)

add_custom_command(TARGET tutti POST_BUILD VERBATIM COMMAND tutti internal-manual ${PROJECT_BINARY_DIR}/manual)
