tutti_library(strategies USES space PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
