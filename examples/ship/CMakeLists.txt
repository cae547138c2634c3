# tutti tune job.toml -o smooth.h5 && tutti export smooth.h5 --format bundle -o smooth.bundle
# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_TUTTI_IS_INSTALLED && cmake --build build
# build/smooth_cuda smooth.bundle, or build/smooth_opencl
cmake_minimum_required(VERSION 3.25)
project(ship LANGUAGES C CXX)

find_package(tutti REQUIRED)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
    add_executable(smooth_cuda smooth_cuda.cpp)
    target_compile_features(smooth_cuda PRIVATE cxx_std_17)
    target_link_libraries(smooth_cuda PRIVATE tutti::runtime CUDA::cudart_static)
endif()

# This one has the bundle inside it.
find_package(OpenCL QUIET)
if(OpenCL_FOUND)
    set(bundle ${PROJECT_SOURCE_DIR}/smooth.bundle)
    add_executable(smooth_opencl smooth_opencl.c)
    set_source_files_properties(smooth_opencl.c PROPERTIES OBJECT_DEPENDS ${bundle} COMPILE_DEFINITIONS BUNDLE="${bundle}")
    target_link_libraries(smooth_opencl PRIVATE tutti::runtime OpenCL::OpenCL)
endif()
