tutti_library(worker USES backends protocol PRIVATE headers::cereal)
