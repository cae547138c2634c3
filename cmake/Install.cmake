include(CMakePackageConfigHelpers)

# Libraries from environment modules or conda must still be found once the program is installed.
set_target_properties(tutti tutti_shared tutti_runtime_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tutti)
install(TARGETS tutti_shared tutti_runtime_shared EXPORT tutti
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tutti TYPE INCLUDE)
install(EXPORT tutti NAMESPACE tutti:: FILE tuttiConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tutti)
write_basic_package_version_file(tuttiConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tuttiConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tutti)
install(DIRECTORY examples jobs packaging slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/tutti USE_SOURCE_PERMISSIONS
        PATTERN "*.h5" EXCLUDE PATTERN "*.h5.*" EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY scripts DESTINATION ${CMAKE_INSTALL_DATADIR}/tutti USE_SOURCE_PERMISSIONS
        FILES_MATCHING PATTERN "*.py" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/manual/man1 TYPE MAN)
install(FILES ${PROJECT_BINARY_DIR}/manual/tutti.bash RENAME tutti
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs TYPE DOC)
# The manual links to these as it does in a checkout.
file(RELATIVE_PATH doc_to_data ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tutti)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual)
foreach(folder examples packaging)
    file(CREATE_LINK ${doc_to_data}/${folder} ${PROJECT_BINARY_DIR}/manual/${folder} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/manual/${folder} TYPE DOC)
endforeach()
install(FILES LICENSE README.md TYPE DOC OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The tutti project")
set(CPACK_PACKAGE_VENDOR "The tutti project")
set(CPACK_PACKAGE_DESCRIPTION "Finds the fastest correct configuration of a CUDA, OpenCL or host kernel.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Programs that tutti starts, which no scan of its libraries finds.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, g++")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, slurm-client, python3-h5py, python3-pandas, python3-matplotlib")
include(CPack)
