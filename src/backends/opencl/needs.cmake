target_link_libraries(tutti_backends PRIVATE OpenCL::OpenCL)
# Only pointers inside arguments use a call that is newer than 1.2.
target_compile_definitions(tutti_backends PRIVATE CL_TARGET_OPENCL_VERSION=200 CL_USE_DEPRECATED_OPENCL_1_2_APIS)
