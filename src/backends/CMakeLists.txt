tutti_library(backends USES program PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
tutti_embed(tutti_backends support_kernels.cl support_kernels_text)
file(GLOB portable CONFIGURE_DEPENDS host/*.cpp opencl/*.cpp)
target_sources(tutti_backends PRIVATE ${portable})
target_compile_definitions(tutti_backends PRIVATE CL_TARGET_OPENCL_VERSION=120)

if(TUTTI_HAS_CUDA)
    file(GLOB cuda CONFIGURE_DEPENDS cuda/*.cpp)
    target_sources(tutti_backends PRIVATE ${cuda})
    target_include_directories(tutti_backends SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(tutti_backends PUBLIC TUTTI_HAS_CUDA
                               PRIVATE TUTTI_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()
