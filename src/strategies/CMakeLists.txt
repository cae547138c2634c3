tutti_library(strategies USES space PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)

# Eigen is a hundred times slower without optimisation, too slow even for a debug build.
set_source_files_properties(model/gaussian_process.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
