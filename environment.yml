# The toolchain and libraries that ./dev installs. Python-only tools are in requirements.txt.
name: drumlin
channels:
  - conda-forge
dependencies:
  - gxx=14
  - cmake=4
  - ninja=1
  - ccache=4
  - mold=2
  - pkg-config
  - clang-format=22
  - clang-tools=22
  - clang-22  # Only for the built-in headers that clang-tidy reads.
  - python=3.12
  - pip
  - libhwy=1.4
  - tbb-devel=2023
  - cccl=3  # Thrust.
  - libarrow=25
  - libparquet=25
  - pyarrow=25  # A wheel would bring a second Arrow into a process with this build's.
  - lz4-c=1.10
  - zstd=1.5
  - libsqlite=3
  - xxhash=0.8
  - mimalloc=3
  - openssl=3
  - re2=2025
  - libutf8proc=2
  - libedit=3.1
  - nanobind=2
  - cli11=2
  - fmt=12
  - nlohmann_json=3.12
  - gtest=1
  - benchmark=1.9
  - seaweedfs=4  # The S3 server of the tests.
