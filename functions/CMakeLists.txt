drumlin_library(functions
  PUBLIC drumlin_kernels
  PRIVATE OpenSSL::Crypto PkgConfig::utf8proc PkgConfig::xxhash re2::re2)
drumlin_tune_for_blocks(functions)
