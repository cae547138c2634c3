find_package(GTest REQUIRED)
include(GoogleTest)

# One program for each folder of src that has tests.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
    if(NOT TARGET tutti_${folder})
        continue()
    endif()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(test_${folder} ${sources})
    if(folder STREQUAL api)
        # As a user's program does.
        target_link_libraries(test_api PRIVATE tutti::tutti GTest::gmock GTest::gtest_main)
        add_dependencies(test_api tutti)
    else()
        target_link_libraries(test_${folder} PRIVATE tutti_${folder} GTest::gtest_main)
    endif()
    target_include_directories(test_${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(test_${folder} PRIVATE TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Test code compiles several times faster without optimisation.
    target_compile_options(test_${folder} PRIVATE -O0)
    gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                         TEST_PREFIX ${folder}. PROPERTIES TIMEOUT 300)
endforeach()

# The coordinator is tested on simulated ranks.
target_link_libraries(test_coordinator PRIVATE tutti_replay)

# One test of the store plays a program that uses HDF5 itself.
target_link_libraries(test_store PRIVATE HDF5::HDF5)

add_subdirectory(fuzz)
add_subdirectory(stand_ins)

# End-to-end tests drive build/tutti from Python, as users' scripts do.
function(tutti_has_test_modules result candidate)
    execute_process(COMMAND ${candidate} -c "import pytest, h5py, pandas" RESULT_VARIABLE failed
                    OUTPUT_QUIET ERROR_QUIET)
    if(failed)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(TUTTI_TEST_PYTHON python3 PATHS /usr/bin VALIDATOR tutti_has_test_modules)
if(NOT TUTTI_TEST_PYTHON)
    message(WARNING "End-to-end tests were left out: no python3 with pytest, h5py and pandas")
    return()
endif()

# The same program on MPICH, as build/mpich/tutti. Only src/cluster sees mpi.h, so only that is compiled again:
# its objects leave the linker no use for the first MPI.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(MPICH QUIET IMPORTED_TARGET mpich)
endif()
if(MPICH_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cluster/*.cpp)
    add_executable(tutti_on_mpich ${sources} $<TARGET_OBJECTS:tutti>)
    set_target_properties(tutti_on_mpich PROPERTIES OUTPUT_NAME tutti EXPORT_COMPILE_COMMANDS OFF
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mpich)
    target_compile_definitions(tutti_on_mpich PRIVATE MPICH_SKIP_MPICXX)
    target_link_options(tutti_on_mpich PRIVATE LINKER:--as-needed)
    get_target_property(libraries tutti LINK_LIBRARIES)
    target_link_libraries(tutti_on_mpich PRIVATE PkgConfig::MPICH ${libraries})
endif()

function(tutti_pytest name)
    add_test(NAME e2e.${name} COMMAND ${TUTTI_TEST_PYTHON} -m pytest -q ${ARGN}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(e2e.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT TUTTI=$<TARGET_FILE:tutti>
                         SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped(, [0-9]+ deselected)? in ")
endfunction()
file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REGEX REPLACE "^test_" "" name ${name})
    tutti_pytest(${name} ${script} -m "not gpu")
endforeach()
tutti_pytest(gpu ${CMAKE_CURRENT_SOURCE_DIR}/e2e -m gpu)
