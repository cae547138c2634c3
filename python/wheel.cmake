# What a wheel's build starts from. A build folder that is reused keeps its own choices.
set(TUTTI_TESTS OFF CACHE BOOL "Build the tests")
set(TUTTI_BENCH OFF CACHE BOOL "Build the benchmarks")
