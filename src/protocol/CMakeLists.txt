tutti_library(protocol USES program PRIVATE headers::cereal)
