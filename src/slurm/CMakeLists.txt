tutti_library(slurm USES traits)
