tutti_library(space USES expr)
