tutti_library(backends USES program PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
tutti_embed(tutti_backends support_kernels.cl support_kernels_text)
target_compile_definitions(tutti_backends PRIVATE CL_TARGET_OPENCL_VERSION=120)

if(TUTTI_HAS_CUDA)
    target_include_directories(tutti_backends SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(tutti_backends PUBLIC TUTTI_HAS_CUDA
                               PRIVATE TUTTI_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
    file(GLOB cuda cuda/*.cpp)
    set_source_files_properties(${cuda} PROPERTIES HEADER_FILE_ONLY ON)
endif()
