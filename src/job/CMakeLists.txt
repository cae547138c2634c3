tutti_library(job USES space compute traits PRIVATE headers::toml nlohmann_json::nlohmann_json ZLIB::ZLIB)
# It changes macros for toml++, which must not leak into other files.
set_source_files_properties(toml_reader.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
