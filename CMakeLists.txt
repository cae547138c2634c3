cmake_minimum_required(VERSION 3.25)
project(tutti VERSION 0.1.0 DESCRIPTION "Auto-tuner for GPU kernels across a cluster" LANGUAGES C CXX)

option(TUTTI_CUDA "Build the CUDA backend if the CUDA Toolkit is found" ON)
option(TUTTI_TESTS "Build the tests" ON)
option(TUTTI_BENCH "Build the benchmarks" ON)
option(TUTTI_WERROR "Treat warnings as errors" OFF)
option(TUTTI_UNITY "Compile each folder as a few large units: the fastest clean build" ON)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ${TUTTI_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# Dependencies point one way: a folder may use only those before it.
foreach(folder core expr space job program strategies store exchange report protocol backends evaluation worker
               coordinator slurm cli)
    add_subdirectory(src/${folder})
endforeach()

if(TUTTI_BENCH)
    add_subdirectory(bench)
endif()
if(TUTTI_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
include(cmake/Install.cmake)
