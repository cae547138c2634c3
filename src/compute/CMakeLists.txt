tutti_library(compute USES expr)
