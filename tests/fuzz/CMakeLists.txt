option(TUTTI_FUZZ "Build the libFuzzer programs; see the fuzz preset" OFF)

add_library(fuzz_targets STATIC targets.cpp)
target_link_libraries(fuzz_targets PUBLIC tutti_job tutti_store)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fuzz_targets PRIVATE TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(fuzz_targets PRIVATE -O0)

add_executable(test_fuzz mutation_test.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_targets GTest::gtest_main)
target_compile_options(test_fuzz PRIVATE -O0)
gtest_discover_tests(test_fuzz DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX fuzz.
                     PROPERTIES TIMEOUT 300)

if(TUTTI_FUZZ)
    add_custom_target(fuzzers)
    foreach(name expression npy journal job)
        add_executable(fuzz_${name} fuzzer.cpp)
        target_compile_definitions(fuzz_${name} PRIVATE TUTTI_FUZZ_TARGET=${name}_target)
        target_link_libraries(fuzz_${name} PRIVATE fuzz_targets)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers fuzz_${name})
    endforeach()
endif()
