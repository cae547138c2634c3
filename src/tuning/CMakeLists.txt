tutti_library(tuning USES coordinator)
