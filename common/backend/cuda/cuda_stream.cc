#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/cuda_device.h"

namespace rankbench {
namespace {

template <typename Object>
using Owner = std::unique_ptr<Object, cudaError_t (*)(Object*)>;

class CudaEvent final : public Event {
 public:
  CudaEvent(cudaStream_t stream, unsigned flags) {
    cudaEvent_t event = nullptr;
    RANKBENCH_CHECK(cudaEventCreateWithFlags(&event, flags));
    event_.reset(event);
    RANKBENCH_CHECK(cudaEventRecord(event, stream));
  }

  static cudaEvent_t HandleOf(Event& event) { return static_cast<CudaEvent&>(event).event_.get(); }

  void Wait() override { RANKBENCH_CHECK(cudaEventSynchronize(event_.get())); }

  double SecondsSince(Event& earlier) override {
    earlier.Wait();
    Wait();
    float milliseconds = 0;
    RANKBENCH_CHECK(cudaEventElapsedTime(&milliseconds, HandleOf(earlier), event_.get()));
    return milliseconds / 1e3;
  }

  bool IsComplete() override {
    const cudaError_t status = cudaEventQuery(event_.get());
    if (status != cudaErrorNotReady) CheckCall(status, "cudaEventQuery");
    return status == cudaSuccess;
  }

 private:
  Owner<CUevent_st> event_{nullptr, cudaEventDestroy};
};

class CudaStream final : public Stream {
 public:
  explicit CudaStream(Pulse& pulse) : pulse_(pulse) {
    cudaStream_t stream = nullptr;
    RANKBENCH_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream);
  }

  void Copy(Bytes to, ConstBytes from) override {
    RANKBENCH_CHECK(
        cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDefault, stream_.get()));
  }

  // A thread that waits for it sleeps, and leaves its core to the loader's workers.
  std::unique_ptr<Event> Record() override {
    return std::make_unique<CudaEvent>(stream_.get(), cudaEventBlockingSync);
  }

  std::unique_ptr<Event> RecordUntimed() override {
    return std::make_unique<CudaEvent>(stream_.get(), cudaEventDisableTiming);
  }

  void RecordAgain(Event& event) override {
    RANKBENCH_CHECK(cudaEventRecord(CudaEvent::HandleOf(event), stream_.get()));
  }

  void After(Event& event) override {
    RANKBENCH_CHECK(cudaStreamWaitEvent(stream_.get(), CudaEvent::HandleOf(event), 0));
  }

  void Wait() override {
    const Pulse::Waiting waiting(pulse_);
    RANKBENCH_CHECK(cudaStreamSynchronize(stream_.get()));
  }

  Lease CaptureGraph(const std::function<void()>& enqueue) override {
    // Other threads, such as NCCL's and the watchdog, go on calling CUDA.
    RANKBENCH_CHECK(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal));
    Lease unfinished(stream_.get(), AbandonCapture);
    enqueue();
    cudaGraph_t graph = nullptr;
    RANKBENCH_CHECK(cudaStreamEndCapture(static_cast<cudaStream_t>(unfinished.release()), &graph));
    return {graph, [](void* captured) { cudaGraphDestroy(static_cast<cudaGraph_t>(captured)); }};
  }

  std::function<void()> Instantiate(const Lease& graph) override {
    cudaGraphExec_t executable = nullptr;
    RANKBENCH_CHECK(
        cudaGraphInstantiateWithFlags(&executable, static_cast<cudaGraph_t>(graph.get()), 0));
    return [stream = stream_.get(),
            launchable = std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy)] {
      RANKBENCH_CHECK(cudaGraphLaunch(launchable.get(), stream));
    };
  }

  void* native_handle() override { return stream_.get(); }

 private:
  static void AbandonCapture(void* stream) {
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(static_cast<cudaStream_t>(stream), &graph) == cudaSuccess) {
      cudaGraphDestroy(graph);
    }
  }

  Pulse& pulse_;
  Owner<CUstream_st> stream_{nullptr, cudaStreamDestroy};
};

}  // namespace

std::unique_ptr<Stream> NewCudaStream(Pulse& pulse) { return std::make_unique<CudaStream>(pulse); }

}  // namespace rankbench
