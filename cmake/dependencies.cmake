# Every third-party library. environment.yml pins the versions that CI uses.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

set(DRUMLIN_PYARROW "" CACHE PATH "A pyarrow wheel's folder, whose Arrow to use")
if(DRUMLIN_PYARROW)
  # A wheel has no CMake files, and its libraries have only their versioned names.
  foreach(name Arrow Parquet)
    string(TOLOWER ${name} lower)
    file(GLOB library ${DRUMLIN_PYARROW}/lib${lower}.so.*)
    if(NOT library)
      message(FATAL_ERROR "There is no lib${lower} in ${DRUMLIN_PYARROW}")
    endif()
    add_library(${name}::${lower}_shared SHARED IMPORTED)
    set_target_properties(${name}::${lower}_shared PROPERTIES
      IMPORTED_LOCATION ${library} INTERFACE_INCLUDE_DIRECTORIES ${DRUMLIN_PYARROW}/include)
  endforeach()
else()
  find_package(Arrow REQUIRED QUIET)
  find_package(Parquet REQUIRED QUIET)
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy 1.4 REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(re2 REQUIRED)
find_package(TBB REQUIRED)
find_path(DRUMLIN_THRUST_HEADERS thrust/version.h PATH_SUFFIXES cccl
  PATHS /usr/local/cuda/include REQUIRED)

pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
