tutti_library(api USES tuning worker cluster)

# The program links the same code statically, so that it runs wherever it is copied.
add_library(tutti_shared SHARED $<TARGET_OBJECTS:tutti_api>)
add_library(tutti::tutti ALIAS tutti_shared)
set_target_properties(tutti_shared PROPERTIES OUTPUT_NAME tutti EXPORT_NAME tutti LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(tutti_shared PRIVATE tutti_api)
target_link_options(tutti_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(tutti_shared INTERFACE cxx_std_20)
target_include_directories(tutti_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
