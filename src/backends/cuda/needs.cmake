if(TUTTI_HAS_CUDA)
    target_include_directories(tutti_backends SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(tutti_backends PUBLIC TUTTI_HAS_CUDA
                               PRIVATE TUTTI_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
    # Only the descriptor is built, so that CUDA jobs still load and say what is missing.
    file(GLOB need_toolkit ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
    list(FILTER need_toolkit EXCLUDE REGEX "_(traits|factories)\\.cpp$")
    set_source_files_properties(${need_toolkit} PROPERTIES HEADER_FILE_ONLY ON)
endif()
