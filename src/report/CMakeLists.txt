tutti_library(report USES store expr PRIVATE nlohmann_json::nlohmann_json)
