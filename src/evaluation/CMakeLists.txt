tutti_library(evaluation USES backends)
