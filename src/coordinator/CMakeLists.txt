tutti_library(coordinator USES protocol strategies store PRIVATE headers::cereal)
