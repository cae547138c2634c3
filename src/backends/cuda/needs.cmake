foreach(script main modules call server starter)
    tutti_embed(tutti_traits ${CMAKE_CURRENT_LIST_DIR}/triton/triton_${script}.py triton_${script}_text)
endforeach()
tutti_embed(tutti_traits ${PROJECT_SOURCE_DIR}/python/tutti/triton/_access.py triton_access_text)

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
