#pragma once

#include "rankbench/common/backend/host/host_stream.h"
#include "rankbench/common/backend/host_memory.h"
#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/backend/matrix_products.h"

namespace rankbench {

// Memory::kPinned is locked with mlock here, and every other kind is ordinary memory.
class HostDevice : public Device {
 public:
  explicit HostDevice(std::size_t budget_bytes = HostMemory::BudgetFor(1))
      : memory_(budget_bytes) {}

  Buffer Allocate(Memory kind, std::size_t bytes) override;
  Lease Pin(Bytes pageable) override;
  Stream& stream() override { return stream_; }
  std::unique_ptr<Stream> NewStream() override;
  std::size_t cache_bytes() const override;

  Multiply PlanProduct(const ProductShape& shape, Stream& stream) override;
  Kernels& kernels() override;
  SharedBuffer AllocateShared(std::size_t bytes) override;
  Buffer OpenShared(const std::string& handle) override;

 private:
  HostMemory memory_;
  HostStream stream_;
};

}  // namespace rankbench
