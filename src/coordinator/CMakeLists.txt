tutti_library(coordinator USES protocol strategies store)
