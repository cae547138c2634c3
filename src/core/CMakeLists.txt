tutti_library(core PRIVATE headers::xxhash)
