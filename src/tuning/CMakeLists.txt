tutti_library(tuning USES coordinator exchange report)
target_compile_definitions(tutti_tuning PRIVATE TUTTI_VERSION="${PROJECT_VERSION}")
