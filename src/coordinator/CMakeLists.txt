tutti_library(coordinator USES protocol strategies store PRIVATE tutti_report)
