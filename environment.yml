# Everything needed to build and run tutti without root: see docs/install.md.
name: tutti
channels:
  - conda-forge
dependencies:
  - gcc_linux-64=13
  - gxx_linux-64=13
  - cmake>=3.25
  - ninja
  - openmpi
  - hdf5=*=nompi*
  - fmt
  - zlib
  - nlohmann_json
  - eigen
  - cereal
  - cli11
  - tomlplusplus
  - xxhash
  - ocl-icd
  - opencl-headers
  - pocl-cpu
  - cuda-version=12
  - cuda-cudart-dev
  - cuda-nvcc
  - cuda-nvrtc-dev
  - cuda-nvml-dev
