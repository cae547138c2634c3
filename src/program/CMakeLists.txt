tutti_library(program USES job)
