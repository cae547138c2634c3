tutti_library(slurm USES job)
