tutti_library(replay USES tuning PRIVATE headers::cereal)
