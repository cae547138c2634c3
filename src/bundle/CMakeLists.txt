# It uses the store's headers, but not its library, which would bring HDF5 into applications.
tutti_library(bundle USES program PRIVATE headers::cereal)
