cmake_minimum_required(VERSION 3.25)
project(communicator LANGUAGES CXX)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)
find_package(tutti 0.2 REQUIRED)
add_executable(communicator communicator.cpp)
target_link_libraries(communicator PRIVATE tutti::tutti MPI::MPI_CXX)
