find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(tutti_python NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
set_target_properties(tutti_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH_USE_LINK_PATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tutti)
target_link_libraries(tutti_python PRIVATE tutti_api tutti_replay MPI::MPI_CXX)
target_link_options(tutti_python PRIVATE LINKER:--exclude-libs=ALL)
add_dependencies(tutti_python tutti tutti_runtime_shared)

# With these links, PYTHONPATH=build/python runs the package from the checkout.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tutti/*)
list(FILTER entries EXCLUDE REGEX __pycache__)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tutti)
foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/tutti ${CMAKE_CURRENT_BINARY_DIR}/tutti/tutti SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libtutti_runtime.so.1
     ${CMAKE_CURRENT_BINARY_DIR}/tutti/libtutti_runtime.so.1 SYMBOLIC)

# The module starts the program beside it, and users start the one on their path.
if(SKBUILD)
    install(TARGETS tutti_python tutti DESTINATION tutti COMPONENT python EXCLUDE_FROM_ALL)
    install(TARGETS tutti DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
    install(TARGETS tutti_runtime_shared LIBRARY DESTINATION tutti NAMELINK_SKIP COMPONENT python EXCLUDE_FROM_ALL)
endif()
