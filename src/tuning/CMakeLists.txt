tutti_library(tuning USES coordinator exchange report)
