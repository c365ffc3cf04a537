# What is added to environment.yml on a machine with a GPU, each line only where its part is missing.
# The solver is also given the major version of CUDA that fits the machine.
dependencies:
  - cuda-cudart-dev  # CUDA
  - cuda-crt-dev_linux-64  # CUDA
  - cuda-nvml-dev  # CUDA
  - cuda-nvrtc-dev  # CUDA
  - cuda-nvtx-dev  # CUDA
  - libnvjpeg-dev  # CUDA
  - libcublas-dev  # CUDA
  - libcusolver-dev  # CUDA
  - libcusparse-dev  # CUDA
  - nccl=2.29  # NCCL
  - libtorch=2.10.0=cuda*  # LibTorch-CUDA
