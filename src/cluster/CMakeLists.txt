tutti_library(cluster USES protocol PRIVATE MPI::MPI_CXX)
