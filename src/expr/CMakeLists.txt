tutti_library(expr USES core)
