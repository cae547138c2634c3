tutti_library(runtime USES bundle worker)

add_library(tutti_runtime_shared SHARED $<TARGET_OBJECTS:tutti_runtime>)
add_library(tutti::runtime ALIAS tutti_runtime_shared)
set_target_properties(tutti_runtime_shared PROPERTIES OUTPUT_NAME tutti_runtime EXPORT_NAME runtime
                      LINKER_LANGUAGE CXX LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} SOVERSION 1)
target_link_libraries(tutti_runtime_shared PRIVATE tutti_runtime)
target_link_options(tutti_runtime_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:--gc-sections LINKER:--as-needed)
target_include_directories(tutti_runtime_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
