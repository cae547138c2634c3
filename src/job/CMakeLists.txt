tutti_library(job USES space PRIVATE headers::toml nlohmann_json::nlohmann_json)
