tutti_library(slurm USES core)
