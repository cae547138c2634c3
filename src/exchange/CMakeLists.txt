tutti_library(exchange USES store PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
