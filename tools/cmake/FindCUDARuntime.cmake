# Finds the parts of the CUDA toolkit that host code needs. Unlike FindCUDAToolkit it does without
# nvcc, so conda-forge's packages and NVIDIA's wheels serve as well as a full installation.
#
#   CUDA::cudart
#   CUDA::cublasLt, CUDA::nvrtc, CUDA::nvjpeg, NVML::headers, NVTX::headers    each only if it is there
#   CUDARuntime_PREFIX, CUDARuntime_VERSION, CUDARuntime_VERSION_MAJOR
include(FindPackageHandleStandardArgs)
include(Imported)

find_program(CUDARuntime_NVCC nvcc)
if(CUDARuntime_NVCC)
  file(REAL_PATH "${CUDARuntime_NVCC}" cuda_nvcc)
  get_filename_component(cuda_beside_nvcc "${cuda_nvcc}/../.." ABSOLUTE)
endif()
set(cuda_include include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include)
set(cuda_lib lib64 lib targets/${CMAKE_SYSTEM_PROCESSOR}-linux/lib targets/sbsa-linux/lib)

# Packages that split the toolkit often leave out crt/, without which cuda_runtime.h does not compile.
find_path(CUDARuntime_INCLUDE_DIR crt/host_config.h PATH_SUFFIXES ${cuda_include}
          HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH ${cuda_beside_nvcc}
          PATHS /usr/local/cuda /opt/cuda ${LibTorch_BUNDLES})
if(EXISTS "${CUDARuntime_INCLUDE_DIR}/cuda_runtime_api.h")
  get_filename_component(CUDARuntime_PREFIX "${CUDARuntime_INCLUDE_DIR}/.." ABSOLUTE)
  rankbench_read_define(cuda_version "${CUDARuntime_INCLUDE_DIR}/cuda_runtime_api.h" CUDART_VERSION)
  math(EXPR CUDARuntime_VERSION_MAJOR "${cuda_version} / 1000")
  math(EXPR cuda_minor "${cuda_version} % 1000 / 10")
  set(CUDARuntime_VERSION "${CUDARuntime_VERSION_MAJOR}.${cuda_minor}")
  find_library(CUDARuntime_LIBRARY NAMES cudart libcudart.so.${CUDARuntime_VERSION_MAJOR}
               PATHS "${CUDARuntime_PREFIX}" PATH_SUFFIXES ${cuda_lib} lib/${CMAKE_LIBRARY_ARCHITECTURE}
               NO_DEFAULT_PATH)
endif()
find_package_handle_standard_args(CUDARuntime REQUIRED_VARS CUDARuntime_LIBRARY CUDARuntime_INCLUDE_DIR
                                  VERSION_VAR CUDARuntime_VERSION)
if(NOT CUDARuntime_FOUND)
  return()
endif()

# A process loads one runtime of a major version, and a wheel may need its own, newer one.
find_file(cuda_runtime libcudart.so.${CUDARuntime_VERSION_MAJOR}
          PATHS ${LibTorch_BUNDLES} PATH_SUFFIXES lib NO_DEFAULT_PATH NO_CACHE)
if(NOT cuda_runtime)
  set(cuda_runtime "${CUDARuntime_LIBRARY}")
endif()
rankbench_import(CUDA::cudart LIBRARY "${cuda_runtime}" INCLUDE "${CUDARuntime_INCLUDE_DIR}")

# For the same reason, a wheel's copy of these comes first.
foreach(part cublasLt nvrtc)
  find_library(CUDARuntime_${part}_LIBRARY lib${part}.so.${CUDARuntime_VERSION_MAJOR}
               PATHS ${LibTorch_BUNDLES} "${CUDARuntime_PREFIX}"
               PATH_SUFFIXES ${cuda_lib} lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH)
  if(CUDARuntime_${part}_LIBRARY AND EXISTS "${CUDARuntime_INCLUDE_DIR}/${part}.h")
    rankbench_import(CUDA::${part} LIBRARY "${CUDARuntime_${part}_LIBRARY}"
                     INCLUDE "${CUDARuntime_INCLUDE_DIR}")
  endif()
endforeach()

set(cuda_hints HINTS "${CUDARuntime_PREFIX}" ${LibTorch_BUNDLES})
find_file(NVML_HEADER nvml.h ${cuda_hints} PATH_SUFFIXES ${cuda_include})
if(NVML_HEADER)
  rankbench_import(NVML::headers HEADERS "${NVML_HEADER}")
  target_link_libraries(NVML::headers INTERFACE ${CMAKE_DL_LIBS})
endif()

find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h ${cuda_hints} PATH_SUFFIXES ${cuda_include})
if(NVTX_INCLUDE_DIR)
  rankbench_import(NVTX::headers HEADERS "${NVTX_INCLUDE_DIR}/nvtx3")
  target_link_libraries(NVTX::headers INTERFACE ${CMAKE_DL_LIBS})
endif()

find_file(NVJPEG_HEADER nvjpeg.h ${cuda_hints} PATH_SUFFIXES ${cuda_include})
find_library(NVJPEG_LIBRARY libnvjpeg.so.${CUDARuntime_VERSION_MAJOR} ${cuda_hints} PATH_SUFFIXES ${cuda_lib})
if(NVJPEG_HEADER AND NVJPEG_LIBRARY)
  rankbench_import(CUDA::nvjpeg LIBRARY "${NVJPEG_LIBRARY}" HEADERS "${NVJPEG_HEADER}")
  target_link_libraries(CUDA::nvjpeg INTERFACE CUDA::cudart)
endif()
