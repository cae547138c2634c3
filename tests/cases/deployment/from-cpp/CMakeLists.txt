cmake_minimum_required(VERSION 3.25)
project(from_cpp LANGUAGES CXX)

find_package(tutti REQUIRED)
find_package(OpenCL REQUIRED)
add_executable(from-cpp main.cpp)
target_compile_features(from-cpp PRIVATE cxx_std_17)
target_link_libraries(from-cpp PRIVATE tutti::runtime OpenCL::OpenCL)
