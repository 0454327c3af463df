drumlin_library(storage
  PUBLIC drumlin_kernels
  PRIVATE OpenSSL::Crypto PkgConfig::lz4 PkgConfig::sqlite PkgConfig::xxhash PkgConfig::zstd TBB::tbb)
