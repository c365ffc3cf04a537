#include "rankbench/common/backend/host/host_backend.h"

#include "rankbench/common/result/inventory.h"

namespace rankbench {
namespace {

class HostBackend final : public Backend {
 public:
  HostBackend(std::unique_ptr<HostDevice> device, std::string reason)
      : device_(std::move(device)), reason_(std::move(reason)) {}

  std::optional<Gpu> gpu() const override { return std::nullopt; }
  Device& device() override { return *device_; }

  std::unique_ptr<Communicator> Connect(const Group& group) override {
    return NewMpiCommunicator(group.Duplicate());
  }

  Context Describe() override { return {{"backend", "host"}, {kBackendReasonKey, reason_}}; }

 private:
  std::unique_ptr<HostDevice> device_;
  std::string reason_;
};

}  // namespace

std::unique_ptr<Backend> OpenHostBackend(std::unique_ptr<HostDevice> device, std::string reason) {
  return std::make_unique<HostBackend>(std::move(device), std::move(reason));
}

}  // namespace rankbench
