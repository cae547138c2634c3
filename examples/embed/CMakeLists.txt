# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_TUTTI_IS_INSTALLED && cmake --build build && build/embed
cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

find_package(tutti REQUIRED)
add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE tutti::tutti)
