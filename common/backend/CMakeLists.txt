# What needs no MPI.
rankbench_library(device
  SOURCES
    graph_memory.cc
    host/host_device.cc
    host/host_kernels.cc
    host/host_peer_memory.cc
    host/host_products.cc
    host/host_stream.cc
    host/thread_stream.cc
    host_memory.cc
    matrix_products.cc
    pattern.cc
    reduction_patterns.cc
    ring.cc
  PUBLIC rankbench::base Threads::Threads
  PRIVATE fmt::fmt rankbench::machine)

rankbench_library(backend
  SOURCES gpu_health.cc host/host_backend.cc host/mpi_communicator.cc select.cc
  PUBLIC rankbench::device rankbench::mpi rankbench::result
  PRIVATE fmt::fmt rankbench::machine)

# These call no vendor library, so every build tests them.
target_sources(rankbench_backend PRIVATE cuda/nccl_log.cc cuda/peer_obstacles.cc)

if(RANKBENCH_WITH_CUDA)
  target_sources(rankbench_backend PRIVATE
    cuda/cuda_backend.cc
    cuda/cuda_device.cc
    cuda/cuda_kernels.cc
    cuda/cuda_program.cc
    cuda/cuda_stream.cc
    cuda/gpu_placement.cc
    cuda/nccl_communicator.cc
    cuda/nccl_connections.cc)
  target_link_libraries(rankbench_backend PRIVATE CUDA::cudart NCCL::NCCL ${CMAKE_DL_LIBS})
  # For a benchmark that calls CUDA or NCCL itself. The installed package has its own.
  add_library(rankbench_cuda INTERFACE)
  add_library(rankbench::cuda ALIAS rankbench_cuda)
  target_link_libraries(rankbench_cuda INTERFACE CUDA::cudart NCCL::NCCL)
  if(RANKBENCH_WITH_CUBLAS)
    target_sources(rankbench_backend PRIVATE cuda/cublas_products.cc)
  else()
    target_sources(rankbench_backend PRIVATE cuda/no_cublas.cc)
  endif()
  if(RANKBENCH_WITH_NVRTC)
    target_sources(rankbench_backend PRIVATE cuda/nvrtc_compiler.cc)
    target_link_libraries(rankbench_backend PRIVATE CUDA::nvrtc)
  else()
    target_sources(rankbench_backend PRIVATE cuda/no_nvrtc.cc)
  endif()
  if(RANKBENCH_WITH_NVML)
    target_sources(rankbench_backend PRIVATE cuda/nvml_monitor.cc cuda/nvml_state.cc)
    target_link_libraries(rankbench_backend PRIVATE NVML::headers)
  else()
    target_sources(rankbench_backend PRIVATE cuda/no_nvml.cc)
  endif()
else()
  target_sources(rankbench_backend PRIVATE cuda/no_cuda.cc)
endif()
