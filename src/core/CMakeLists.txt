tutti_library(core PRIVATE headers::xxhash ${CMAKE_DL_LIBS})
file(RELATIVE_PATH library_to_program ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(tutti_core PRIVATE TUTTI_VERSION="${PROJECT_VERSION}"
                           TUTTI_LIBRARY_TO_PROGRAM="${library_to_program}")
