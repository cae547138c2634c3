tutti_library(worker USES evaluation protocol PRIVATE headers::cereal)
