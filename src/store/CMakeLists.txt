tutti_library(store USES core PRIVATE headers::cereal HDF5::HDF5 ZLIB::ZLIB)
