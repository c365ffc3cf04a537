#include <cublasLt.h>
#include <fmt/format.h>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/cuda_device.h"
#include "rankbench/common/backend/cuda/shared_library.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"

namespace rankbench {
namespace {

// It is loaded on first use, so that the program also starts on a machine that lacks it.
#define RANKBENCH_CUBLAS(name) \
  RANKBENCH_IMPORT("libcublasLt.so." + std::to_string(CUBLAS_VER_MAJOR), name)

// What cuBLAS's manual recommends from Hopper on. With less it chooses slower kernels.
constexpr std::size_t kWorkspaceBytes = 32 * kMiB;

struct CublasTypes {
  cudaDataType operands;
  cudaDataType result;
  cublasComputeType_t sums;
};

// In the order of Precision.
constexpr auto kCublasTypes =
    std::to_array<CublasTypes>({{CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F},
                                {CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F},
                                {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
                                {CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F}});

void CheckCublas(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory("cuBLAS ran out of memory");
  if (status != CUBLAS_STATUS_SUCCESS) {
    ThrowCallFailed(call, RANKBENCH_CUBLAS(cublasLtGetStatusString)(status));
  }
}

template <typename Handle>
using CublasOwner = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

template <typename Handle, typename... Parameters, typename... Arguments>
CublasOwner<Handle> CreateInCublas(cublasStatus_t (*create)(Handle*, Parameters...),
                                   cublasStatus_t (*destroy)(Handle), Arguments... arguments) {
  Handle handle = nullptr;
  CheckCublas(create(&handle, arguments...), "setting up cuBLAS");
  return {handle, destroy};
}

// cuBLAS stores by columns, so it sees each of our matrices transposed.
CublasOwner<cublasLtMatrixLayout_t> LayoutOf(cudaDataType type, std::size_t rows,
                                             std::size_t columns) {
  return CreateInCublas(RANKBENCH_CUBLAS(cublasLtMatrixLayoutCreate),
                        RANKBENCH_CUBLAS(cublasLtMatrixLayoutDestroy), type, columns, rows,
                        static_cast<std::int64_t>(columns));
}

// It asks cuBLAS for transpose(C) = B x transpose(A), the one form that exists for fp8 too. The
// kernel is cuBLAS's first choice, as in PyTorch: timing several would differ between launches.
class CublasProduct {
 public:
  CublasProduct(Device& device, const ProductShape& shape, const CublasTypes& types)
      : library_(
            CreateInCublas(RANKBENCH_CUBLAS(cublasLtCreate), RANKBENCH_CUBLAS(cublasLtDestroy))),
        product_(CreateInCublas(RANKBENCH_CUBLAS(cublasLtMatmulDescCreate),
                                RANKBENCH_CUBLAS(cublasLtMatmulDescDestroy), types.sums,
                                CUDA_R_32F)),
        a_(LayoutOf(types.operands, shape.m, shape.k)),
        b_(LayoutOf(types.operands, shape.n, shape.k)),
        c_(LayoutOf(types.result, shape.m, shape.n)),
        workspace_(device.Allocate(Memory::kDevice, kWorkspaceBytes)) {
    const std::int32_t transpose = CUBLAS_OP_T;
    CheckCublas(RANKBENCH_CUBLAS(cublasLtMatmulDescSetAttribute)(
                    product_.get(), CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose),
                "cublasLtMatmulDescSetAttribute");
    const auto wishes = CreateInCublas(RANKBENCH_CUBLAS(cublasLtMatmulPreferenceCreate),
                                       RANKBENCH_CUBLAS(cublasLtMatmulPreferenceDestroy));
    CheckCublas(RANKBENCH_CUBLAS(cublasLtMatmulPreferenceSetAttribute)(
                    wishes.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                    sizeof kWorkspaceBytes),
                "cublasLtMatmulPreferenceSetAttribute");

    int found = 0;
    const cublasStatus_t status = RANKBENCH_CUBLAS(cublasLtMatmulAlgoGetHeuristic)(
        library_.get(), product_.get(), b_.get(), a_.get(), c_.get(), c_.get(), wishes.get(), 1,
        &choice_, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED && status != CUBLAS_STATUS_ARCH_MISMATCH) {
      CheckCublas(status, "cublasLtMatmulAlgoGetHeuristic");
    }
    if (found == 0) {
      throw Skip(fmt::format("cuBLAS has no {} product of {} x {} x {} for this GPU",
                             kPrecisionNames.at(static_cast<std::size_t>(shape.precision)), shape.m,
                             shape.n, shape.k));
    }
  }

  void Enqueue(Bytes c, ConstBytes a, ConstBytes b, cudaStream_t stream) const {
    const float one = 1;
    const float zero = 0;
    CheckCublas(RANKBENCH_CUBLAS(cublasLtMatmul)(
                    library_.get(), product_.get(), &one, b.data(), b_.get(), a.data(), a_.get(),
                    &zero, c.data(), c_.get(), c.data(), c_.get(), &choice_.algo,
                    workspace_.bytes().data(), kWorkspaceBytes, stream),
                "cublasLtMatmul");
  }

 private:
  CublasOwner<cublasLtHandle_t> library_;
  CublasOwner<cublasLtMatmulDesc_t> product_;
  CublasOwner<cublasLtMatrixLayout_t> a_;
  CublasOwner<cublasLtMatrixLayout_t> b_;
  CublasOwner<cublasLtMatrixLayout_t> c_;
  Buffer workspace_;
  cublasLtMatmulHeuristicResult_t choice_{};
};

}  // namespace

Multiply PlanCublasProduct(Device& device, const ProductShape& shape, Stream& stream) {
  const auto product = std::make_shared<CublasProduct>(
      device, shape, kCublasTypes.at(static_cast<std::size_t>(shape.precision)));
  return [product, &stream](Bytes c, ConstBytes a, ConstBytes b) {
    product->Enqueue(c, a, b, static_cast<cudaStream_t>(stream.native_handle()));
  };
}

std::string CublasVersion() try {
  const std::size_t version = RANKBENCH_CUBLAS(cublasLtGetVersion)();
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
} catch (const Skip&) {
  return "";
}

}  // namespace rankbench
