tutti_library(core PRIVATE headers::xxhash ${CMAKE_DL_LIBS})
file(RELATIVE_PATH library_to_program ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(tutti_core PRIVATE TUTTI_LIBRARY_TO_PROGRAM="${library_to_program}")

set(version_source ${CMAKE_CURRENT_BINARY_DIR}/embedded_version.cpp)
add_custom_target(tutti_version BYPRODUCTS ${version_source} VERBATIM
                  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Dversion=${PROJECT_VERSION}
                          -Doutput=${version_source} -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)
add_dependencies(tutti_core tutti_version)
target_sources(tutti_core PRIVATE ${version_source})
set_source_files_properties(${version_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
