# For shipped_kernel.py.
if(TUTTI_HAS_CUDA)
    add_executable(bench_launch_cost runtime/launch_cost.cpp)
    add_executable(smooth_cuda ${PROJECT_SOURCE_DIR}/examples/ship/smooth_cuda.cpp)
    foreach(program bench_launch_cost smooth_cuda)
        target_link_libraries(${program} PRIVATE tutti::runtime CUDA::cudart_static)
    endforeach()
endif()

# Each NAME.cpp is a program of its own: build/bench/bench_NAME.
find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
    message(STATUS "Benchmarks were left out: Google Benchmark was not found")
    return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_link_libraries(bench_${name} PRIVATE tutti_replay tutti_worker tutti_exchange tutti_report
                          benchmark::benchmark)
endforeach()
