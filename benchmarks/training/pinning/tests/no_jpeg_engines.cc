// With this in LD_PRELOAD, nvJPEG answers as it does on a GPU without JPEG engines.

#include <dlfcn.h>
#include <nvjpeg.h>

nvjpegStatus_t nvjpegCreateEx(nvjpegBackend_t backend, nvjpegDevAllocator_t* dev_allocator,
                              nvjpegPinnedAllocator_t* pinned_allocator, unsigned int flags,
                              nvjpegHandle_t* handle) {
  if (backend == NVJPEG_BACKEND_HARDWARE) return NVJPEG_STATUS_ARCH_MISMATCH;
  const auto create = reinterpret_cast<decltype(&nvjpegCreateEx)>(dlsym(RTLD_NEXT, __func__));
  return create(backend, dev_allocator, pinned_allocator, flags, handle);
}
