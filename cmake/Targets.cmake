add_library(tutti_options INTERFACE)
target_include_directories(tutti_options INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_options(tutti_options INTERFACE -Wall -Wextra -Wpedantic -Wshadow
                       -Wno-missing-field-initializers $<$<BOOL:${TUTTI_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC 12 and 13 report these inside std::string, std::vector and std::variant when they optimise.
    target_compile_options(tutti_options INTERFACE -Wno-restrict -Wno-maybe-uninitialized)
    # GCC 13 reports this of any function that takes a temporary and returns a reference.
    target_compile_options(tutti_options INTERFACE
                           $<$<VERSION_GREATER_EQUAL:${CMAKE_CXX_COMPILER_VERSION},13>:-Wno-dangling-reference>)
    # In a unity unit it takes every source file for a header.
    target_compile_options(tutti_options INTERFACE $<$<BOOL:${TUTTI_UNITY}>:-Wno-subobject-linkage>)
endif()
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
    # From 12.2 on, <fmt/core.h> declares fmt::format only on request.
    target_compile_definitions(tutti_options INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
target_link_libraries(tutti_options INTERFACE fmt::fmt Threads::Threads)

# tutti_library(NAME [USES folder...] [PRIVATE library...]): the folder's sources as tutti_NAME.
function(tutti_library name)
    cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h CMakeLists.txt)
    add_library(tutti_${name} STATIC ${sources})
    set_target_properties(tutti_${name} PROPERTIES LINKER_LANGUAGE CXX)
    list(TRANSFORM ARG_USES PREPEND tutti_)
    target_link_libraries(tutti_${name} PUBLIC tutti_options ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# tutti_embed(TARGET FILE NAME): the file's text as `const char* const tutti::detail::NAME`.
function(tutti_embed target file name)
    get_filename_component(path ${file} ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
    file(CONFIGURE OUTPUT ${output} @ONLY CONTENT
         "namespace tutti::detail {\nextern const char* const @name@ = R\"embedded(@text@)embedded\";\n}\n")
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
