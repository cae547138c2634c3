# For the metadata of code objects, which is MessagePack.
target_link_libraries(tutti_backends PRIVATE nlohmann_json::nlohmann_json)
