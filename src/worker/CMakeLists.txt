tutti_library(worker USES evaluation protocol bundle PRIVATE headers::cereal)
